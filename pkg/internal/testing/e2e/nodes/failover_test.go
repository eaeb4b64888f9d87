//go:build nodes

package nodes

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/nodelab"
)

var (
	handovers = flag.Int("handovers", 0, "how many handovers TestHandovers makes; 0 leaves it out")
	elections = flag.Int("elections", 12, "how many elections it runs side by side")
	unhelped  = flag.Bool("unhelped", false, "make a third of those elections fail over without help")
	atMost    = flag.Duration("at-most", time.Hour, "when it stops, even if handovers are missing")
)

// tally has the measured times, by row.
type tally struct {
	mu    sync.Mutex
	times map[string][]time.Duration
}

func (y *tally) add(row string, d time.Duration) {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.times[row] = append(y.times[row], d)
}

func (y *tally) print() {
	fmt.Printf("%-36s %6s %7s %7s %7s\n", "no leader, in seconds", "count", "median", "90th", "worst")
	for _, row := range slices.Sorted(maps.Keys(y.times)) {
		times := slices.Sorted(slices.Values(y.times[row]))
		n := len(times)
		fmt.Printf("%-36s %6d %7.1f %7.1f %7.1f\n", row, n, times[n/2].Seconds(), times[n*9/10].Seconds(), times[n-1].Seconds())
	}
}

// TestHandovers is `make bench-failover`. It fails if two replicas ever lead at once, and logs
// why a lock was not released.
func TestHandovers(t *testing.T) {
	if *handovers == 0 {
		t.Skip("it runs with -handovers")
	}
	sharedCluster(t)
	r := startReleaser(t, "-A")
	startReleaser(t, "-A")
	defer func() {
		for line := range strings.Lines(r.said()) {
			if !strings.Contains(line, " released: ") && !strings.Contains(line, "opts out") {
				t.Log(strings.TrimSpace(line))
			}
		}
	}()
	var made atomic.Int64
	var oneDrain sync.Mutex // Three at once would leave no node.
	end, y := time.Now().Add(*atMost), &tally{times: map[string][]time.Duration{}}
	more := func() bool { return made.Add(1) <= int64(*handovers) && time.Now().Before(end) }
	defer y.print()
	t.Run("elections", func(t *testing.T) {
		for i := range *elections {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				handOver(t, i, y, &oneDrain, more)
			})
		}
	})
}

func handOver(t *testing.T, number int, y *tally, oneDrain *sync.Mutex, more func() bool) {
	const replicas = 3
	help, events := "auto-release", []string{"delete", "crash", "drain", "crash", "delete", "crash", "rollout", "crash"}
	switch {
	case *unhelped && number%3 == 2:
		help = "no help"
	case number%6 == 0:
		help, events = "yield", []string{"evict"}
	}
	library := []string{"client-go", "controller-runtime"}[(number+number/6)%2]
	c := newCrew(t, crewOptions{name: fmt.Sprint(cart, number), library: library, replicas: replicas, optOut: help != "auto-release"})

	type event struct {
		name string
		at   time.Time
	}
	var made []event
	leader, identity := c.settled(replicas, "")
	for i := number; more(); i++ {
		time.Sleep(time.Second + rand.N(2*time.Second)) // At any point between two renewals.
		name := events[i%len(events)]
		if name == "crash" && leader.Status.ContainerStatuses[0].RestartCount > 0 {
			name = "delete" // The kubelet would back off.
		}
		made = append(made, event{name, time.Now()})
		switch name {
		case "delete":
			c.delete(leader.Name, metav1.DeleteOptions{})
		case "crash":
			check(t, signal(leader.Name, syscall.SIGKILL))
		case "rollout":
			c.run("kubectl", "rollout", "restart", "deployment/"+c.name)
			c.run("kubectl", "rollout", "status", "deployment/"+c.name)
		case "drain":
			oneDrain.Lock()
			c.drain(leader.Spec.NodeName)
			oneDrain.Unlock()
		case "evict":
			answer := c.ask("yield", c.name, "--evict", "--yes")
			check(t, matches(answer, 0))
			if !strings.Contains(answer.Stderr, "Released") {
				t.Log(answer)
			}
			y.add("yield --evict, the whole command", time.Since(made[len(made)-1].at))
		}
		leader, identity = c.settled(replicas, identity)
	}
	for _, gap := range c.gaps() {
		cause := "start"
		for _, e := range made {
			if e.at.Before(gap.To) {
				cause = e.name
			}
		}
		y.add(help+": "+cause, gap.To.Sub(gap.From))
	}
}

// TestHandoversOfTheScheduler kills the leader of three static pods. By their own logs,
// none may take the lock before that.
func TestHandoversOfTheScheduler(t *testing.T) {
	if *handovers == 0 {
		t.Skip("it runs with -handovers")
	}
	cluster, ctx := sharedCluster(t), t.Context()
	undo, err := cluster.UseStaticPods(ctx, cluster.Nodes...)
	check(t, err)
	defer func() { check(t, undo()) }()
	const scheduler = "kube-scheduler"
	r, y := startReleaser(t, "-n", metav1.NamespaceSystem), &tally{times: map[string][]time.Duration{}}
	defer func() { y.print(); t.Log(r.said()) }()

	// led waits for a leader other than old, and returns when it says that it began.
	led := func(old string) (identity string, node *nodelab.Node, since time.Time) {
		eventually(t, func() error {
			lease, err := cluster.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, scheduler, metav1.GetOptions{})
			if err != nil {
				return err
			}
			identity = ptr.Deref(lease.Spec.HolderIdentity, "")
			i := slices.IndexFunc(cluster.Nodes, func(n *nodelab.Node) bool { return strings.HasPrefix(identity, n.Name+"_") })
			if i < 0 || identity == old {
				return fmt.Errorf("the holder is %q", identity)
			}
			node = cluster.Nodes[i]
			log, _ := cluster.Client.CoreV1().Pods(metav1.NamespaceSystem).GetLogs(scheduler+"-"+node.Name, &corev1.PodLogOptions{Timestamps: true}).DoRaw(ctx)
			line := regexp.MustCompile(`(?im)^(\S+) .*successfully acquired lease`).FindSubmatch(log)
			if line == nil {
				return errors.New(identity + " has not logged that it leads")
			}
			// The kubelet serves the log of the last run until it has noticed the next.
			if since, err = time.Parse(time.RFC3339Nano, string(line[1])); err == nil && since.Before(lease.Spec.AcquireTime.Time) {
				return errors.New("the log is still that of the run before " + identity)
			}
			return err
		})
		return identity, node, since
	}
	identity, node, _ := led("")
	for range 6 { // After that, the kubelets would back off for long.
		time.Sleep(8*time.Second + rand.N(2*time.Second))
		check(t, nodelab.Signal(syscall.SIGKILL, scheduler, "--bind-address="+node.IP))
		killed := time.Now()
		var since time.Time
		if identity, node, since = led(identity); since.Before(killed) {
			t.Errorf("%s began to lead %s before the kill", identity, killed.Sub(since))
		}
		y.add("auto-release: crash of the scheduler", since.Sub(killed))
	}
}
