package collect

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const (
	// fewHolders is fewObjects for pods, which are far more.
	fewHolders = 128
	// hashesAtOnce keeps a URL under 15 KiB. The server goes through all its pods for each
	// request, so fewer are cheaper. If a proxy refuses such a URL, all pods are listed.
	hashesAtOnce = 1120
	// manyHashes bounds the work of the server, which compares each pod with each hash.
	manyHashes = 4 * hashesAtOnce
	// smallNamespace is how many pods are read in one go, on the chance that they are all there are.
	smallNamespace = 250
)

// fewPods needs the pods of a namespace, or of all, if they are few.
func fewPods(namespace string) need {
	n := list(snapshot.Pods, namespace).consistent()
	n.Most = smallNamespace
	return n
}

// readFirstPods reads the pods that any answer will need. It calls awaitLocks before it
// looks at the locks, which are being read at the same time.
func (s *reader) readFirstPods(ctx context.Context, awaitLocks func()) {
	switch q := s.q; {
	case q.Depth < election.DepthNames:
	case q.Namespace != "":
		s.read(ctx, fewPods(q.Namespace))
	case q.Depth < election.DepthDetails && !q.NamesWorkloads():
		awaitLocks()
		s.readHoldersAnywhere(ctx)
	case len(q.Refs) == 0 && !q.Heartbeats:
		together(func() { s.siftPods(ctx, awaitLocks) }, func() {
			awaitLocks()
			s.read(ctx, nodesOfMany(s.snap, q)...)
		})
	default:
		s.read(ctx, list(snapshot.Pods, ""))
	}
}

// readHoldersAnywhere lists all pods only if it cannot ask for the holders more cheaply.
func (s *reader) readHoldersAnywhere(ctx context.Context) {
	if !hasManyLocks(s.snap) {
		s.read(ctx, fewPods(""))
		return
	}
	together(func() { s.read(ctx, nodesOfMany(s.snap, s.q)...) }, func() {
		needs, holders := podsByRevision(s.snap)
		s.read(ctx, needs...)
		if len(slices.DeleteFunc(holders, func(pod snapshot.Key) bool { return s.snap.Pods[pod] != nil })) > fewHolders {
			s.siftPods(ctx, func() {})
		}
	})
}

func hasManyLocks(snap *snapshot.Snapshot) bool {
	n := 0
	for key := range snap.Locks {
		if key.Namespace != corev1.NamespaceNodeLease {
			n++
		}
	}
	return n > fewHolders
}

// nodesOfMany needs all nodes early, if many will be. A later round records a failure.
func nodesOfMany(snap *snapshot.Snapshot, q election.Question) []need {
	if q.Depth < election.DepthNodes || !hasManyLocks(snap) {
		return nil
	}
	return []need{list(snapshot.Nodes, "").ifPossible()}
}

// podsByRevision needs the pods of the holders' ReplicaSets, by the hash in their names,
// unless too many holders would be left. It also returns the likeliest pod of each holder.
func podsByRevision(snap *snapshot.Snapshot) (needs []need, holders []snapshot.Key) {
	hashes, others := sets.New[string](), 0
	for key, reading := range snap.Locks {
		for _, l := range reading.Locks {
			if l.Format == lock.FormatHeartbeat || l.Holder == "" {
				continue
			}
			pod := snapshot.Key{Namespace: key.Namespace, Name: election.Host(l.Holder)}
			holders = append(holders, pod)
			if hash := election.TemplateHash(pod.Name); hash != "" {
				hashes.Insert(hash)
			} else {
				others++
			}
		}
	}
	if others > fewHolders || len(hashes) > manyHashes {
		return nil, holders
	}
	for some := range slices.Chunk(sets.List(hashes), hashesAtOnce) {
		needs = append(needs, list(snapshot.Pods, "").labelled(appsv1.DefaultDeploymentUniqueLabelKey+" in ("+strings.Join(some, ",")+")").ifPossible())
	}
	return needs, holders
}
