package dump

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/manifest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// maxWarnings keeps a folder of damaged files from burying the answer.
const maxWarnings = 10

// collector merges the objects of all files into one snapshot.
type collector struct {
	in   Input
	dump *Dump
	snap *snapshot.Snapshot
	// stated has, for the folder of each bundle, when its collector says that it ran.
	stated map[string][]time.Time
	// dumps counts the files in folders and archives that have objects or an elector's
	// lines, or are damaged.
	dumps int
	// nullStrings is set once the files are known to have "null" for an empty value.
	nullStrings bool
	// batches are in the order of the input.
	batches    []*batch
	batchByKey map[batchKey]*batch
	versions   map[objectKey]version
	// renewals has that of each lock, or nil if the lock has no time.
	renewals map[snapshot.LockKey]*write
	// dumped has the resources that occur at all, or that a saved snapshot
	// accounts for.
	dumped sets.Set[snapshot.Resource]
	// repeated names the locks that occur in several versions.
	repeated sets.Set[string]
	// withoutNamespace counts the objects without a namespace.
	withoutNamespace int
	// logs has the parser of each log, and logOrder has them as they came.
	logs     map[logKey]*electorlog.Parser
	logOrder []*electorlog.Parser
	// quietLog is the error for a named log without lines of an election.
	quietLog error
	// manifests is nil unless the files are to be taken for manifests.
	manifests *manifest.Set
	// hiddenWarnings counts the warnings beyond maxWarnings.
	hiddenWarnings int
}

type objectKey struct {
	resource snapshot.Resource
	snapshot.Key
}

// version orders the copies of an object. Any of its fields may be unknown.
type version struct{ created, resourceVersion, renewed, saved int64 }

// compare goes by the first field that both know, and that differs.
func (v version) compare(other version) int {
	known := func(a, b int64) int {
		if a <= 0 || b <= 0 {
			return 0
		}
		return cmp.Compare(a, b)
	}
	return cmp.Or(known(v.created, other.created), known(v.resourceVersion, other.resourceVersion), known(v.renewed, other.renewed), known(v.saved, other.saved),
		cmp.Compare(min(v.resourceVersion, 1), min(other.resourceVersion, 1))) // A manifest gives way to the object that was made of it.
}

func newCollector(in Input) *collector {
	return &collector{
		in: in, stated: map[string][]time.Time{}, snap: snapshot.New(), dump: &Dump{Incidental: sets.New[snapshot.LockKey]()},
		logs:     map[logKey]*electorlog.Parser{},
		versions: map[objectKey]version{}, renewals: map[snapshot.LockKey]*write{}, batchByKey: map[batchKey]*batch{},
		dumped: sets.New[snapshot.Resource](), repeated: sets.New[string](),
	}
}

// warn is for what may happen once for each file or object.
func (c *collector) warn(format string, args ...any) {
	if len(c.dump.Warnings) >= maxWarnings {
		c.hiddenWarnings++
		return
	}
	c.conclude(format, args...)
}

// conclude is for a warning about all of the input.
func (c *collector) conclude(format string, args ...any) {
	c.dump.Warnings = append(c.dump.Warnings, fmt.Sprintf(format, args...))
}

func (c *collector) defaultNamespace() string { return cmp.Or(c.in.Namespace, metav1.NamespaceDefault) }

// object takes one object of any kind, which is a part of from.
func (s *source) object(t metav1.TypeMeta, text []byte, at position, from *listing) error {
	if err := refuseOwnOutput(t); err != nil {
		return err
	}
	s.objects++
	s.snap.Unlabelled = s.snap.Unlabelled || s.list.saved == nil
	resource, ours := resourceOf(t)
	if !ours {
		return nil
	}
	s.relevant = true
	obj, err := decode(resource, t, s.restoreNulls(text))
	if err == nil {
		s.noteManifest(resource, obj)
	}
	scope := s.place(resource, obj, from)
	locks := lock.Decode(obj)
	switch {
	case obj.GetName() == "" && resource.Namespaced():
		err, locks = errors.New("it has no name"), nil
	case err != nil && len(locks) > 0:
		locks = []lock.Lock{damaged(locks[0], fmt.Errorf("%w (%s, line %d)", err, s.name, at.line))}
	}
	if err != nil && len(locks) == 0 {
		s.warn("%s: line %d: %s %q is left out: %v", s.name, at.line, t.Kind, obj.GetName(), err)
		s.snap.Miss(resource, scope.Namespace, snapshot.Because("one cannot be decoded"))
		return nil
	}
	s.keep(objectKey{resource, snapshot.KeyOf(obj)}, obj, locks, s.batchOf(scope, from != &s.loose), err == nil)
	return nil
}

// place gives obj the namespace that it belongs in, and notes that in from.
func (s *source) place(resource snapshot.Resource, obj snapshot.Object, from *listing) snapshot.Scope {
	if !resource.Namespaced() {
		obj.SetNamespace("")
	} else if obj.GetNamespace() == "" {
		obj.SetNamespace(s.defaultNamespace())
		s.withoutNamespace++
	}
	scope := snapshot.Scope{Resource: resource, Namespace: obj.GetNamespace()}
	from.Insert(scope)
	s.dumped.Insert(resource)
	return scope
}

// damaged turns what the metadata of a lock suggests into a lock without a record.
func damaged(l lock.Lock, err error) lock.Lock {
	format := l.Format
	if l.Kind == lock.Lease { // Without its spec, it would pass for a heartbeat.
		format = lock.FormatLease
	}
	l.Object.SetAnnotations(nil)
	return lock.Lock{Object: l.Object, Kind: l.Kind, Format: format, Err: err}
}

// keep adds obj to the snapshot, unless a newer copy is there.
func (s *source) keep(key objectKey, obj snapshot.Object, locks []lock.Lock, b *batch, whole bool) {
	renewal := b.add(obj, locks)
	v := version{created: obj.GetCreationTimestamp().Unix(), resourceVersion: parseVersion(obj.GetResourceVersion())}
	for _, l := range locks {
		v.renewed = max(v.renewed, l.RenewTime.UnixMicro())
	}
	var stated statedObject
	if saved := s.list.saved; saved != nil {
		v.saved, stated = saved.Time.UnixMicro(), saved.byKey[key]
		stated.ReadAt = cmp.Or(stated.ReadAt, saved.Time)
	}

	lockKey := snapshot.LockKey{Kind: key.resource.LockKind(), Key: key.Key}
	if known, found := s.versions[key]; found {
		order := v.compare(known)
		if order != 0 && !s.watching && len(locks) > 0 && locks[0].Format != lock.FormatHeartbeat {
			s.repeated.Insert(fmt.Sprintf("%s in %s", lockKey, key.Namespace))
		}
		if order < 0 || order == 0 && stated.Incidental {
			return
		}
		delete(s.snap.Locks, lockKey) // It may have ceased to be a lock.
		s.dump.Incidental.Delete(lockKey)
	}
	s.versions[key] = v
	if s.deleting {
		if key.resource == snapshot.Pods {
			delete(s.snap.Pods, key.Key)
		}
		return
	}

	if whole {
		s.snap.Add(obj, snapshot.Origin{Brief: stated.MetadataOnly})
	}
	if len(locks) == 0 {
		return
	}
	if whole {
		locks = lock.Decode(lock.Trim(obj))
	}
	s.snap.Locks[lockKey] = snapshot.Reading{Locks: locks, At: stated.ReadAt, Cached: stated.Cached, ReadWithin: time.Duration(stated.LateMillis) * time.Millisecond}
	s.renewals[lockKey] = renewal
	if stated.Incidental {
		s.dump.Incidental.Insert(lockKey)
	}
}

func (c *collector) finish() *Dump {
	if c.hiddenWarnings > 0 {
		c.conclude("%d more warnings like these are not shown", c.hiddenWarnings)
	}
	if c.manifests != nil && len(c.snap.Runs) == 0 {
		return c.finishManifests()
	}
	if c.withoutNamespace > 0 {
		c.conclude("objects without a namespace (%d) are taken to be in %s; give -n for another", c.withoutNamespace, c.defaultNamespace())
	}
	if names := sets.List(c.repeated); len(names) == 1 {
		c.conclude("the files have several versions of %s; the newest is used", names[0])
	} else if len(names) > 1 {
		c.conclude("the files have several versions of %s and %d more; the newest is used", names[0], len(names)-1)
	}
	c.releaseNullHolders()
	c.missAbsentKinds()
	c.setTimes()
	c.dateLogs()
	c.dump.Snapshot = c.snap
	return c.dump
}
