package plan

import (
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// OldLeaderState is what became of the old leader, as far as its pod's status shows.
type OldLeaderState string

// The states. Their names are part of the JSON output.
const (
	OldLeaderRestarted OldLeaderState = "Restarted"
	OldLeaderExited    OldLeaderState = "Exited" // and has not started again yet
	OldLeaderGone      OldLeaderState = "Gone"   // its pod was deleted
	OldLeaderRunning   OldLeaderState = "Running"
	OldLeaderUnknown   OldLeaderState = "Unknown"
)

// OldLeader is what became of the leader that was stepped down. It is part of the JSON output.
type OldLeader struct {
	State OldLeaderState `json:"state"`
	// Message says so in a sentence.
	Message string `json:"message"`
	// Check, if set, is the command that shows whether it still works.
	Check string `json:"check,omitempty"`
	// Exited is when its container last did, on its node's clock; zero if not known.
	Exited time.Time `json:"-"`
}

// OldLeaderUnread is for a leader whose pod cannot be read, for this reason.
func (p *Plan) OldLeaderUnread(reason string) OldLeader {
	return OldLeader{State: OldLeaderUnknown, Message: fmt.Sprintf("it is not known whether %s has stopped: %s", p.Leader().Name(), reason)}
}

// OldLeader compares the leader's pod before and after the write. after is nil if
// the pod does not exist.
func (p *Plan) OldLeader(before, after *snapshot.Pod) OldLeader {
	name := before.Name
	if after == nil || after.UID != before.UID {
		return OldLeader{State: OldLeaderGone, Message: fmt.Sprintf("pod %s is gone", name)}
	}
	was, now := election.ElectorStatus(before, p.Lock), election.ElectorStatus(after, p.Lock)
	stopped := func(state OldLeaderState, format string, args ...any) OldLeader {
		old := OldLeader{State: state, Message: fmt.Sprintf(format, args...)}
		// After a second restart, the last exit is not the leader's.
		if exit := now.LastExit; exit != nil && exit.Started.Equal(was.Started) {
			old.Exited = exit.Finished
		}
		return old
	}
	switch {
	case after.Finished():
		return stopped(OldLeaderExited, "pod %s has ended", name)
	case p.Leader().Condition == election.Unreachable:
		return p.OldLeaderUnread("its node is not ready, so its pod's status is out of date")
	case now.Name == "":
		return p.OldLeaderUnread("its pod's status does not show the container")
	case now.Started.IsZero():
		return stopped(OldLeaderExited, "container %s of pod %s has exited, and has not started again yet", now.Name, name)
	case now.Restarts > was.Restarts:
		return stopped(OldLeaderRestarted, "container %s of pod %s has restarted", now.Name, name)
	}
	meaning := "That is fine if it stopped its work when it lost the lock. If it did not, it is a second leader"
	switch known := p.Lock.Product(); {
	case p.NoWait:
		meaning = "It may not have noticed yet that it has lost the lock"
	case known.WorksOnAfterLoss:
		meaning = "With " + known.Name + ", it is most likely a second leader; delete the pod"
	case known.Rejoins:
		meaning = "That is normal for " + known.Name + ", which becomes a standby"
	}
	args := []string{"logs", "pod/" + name, "--since=5m", "-c", now.Name}
	return OldLeader{
		State: OldLeaderRunning, Check: p.Kubectl.Line(before.Namespace, args...),
		Message: fmt.Sprintf("pod %s is still running, and has not restarted. %s", name, meaning),
	}
}
