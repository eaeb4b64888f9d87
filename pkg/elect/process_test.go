//go:build linux || darwin

package elect_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// process is a real process in pod a, which runs runReplica.
type process struct {
	*exec.Cmd
	t       *testing.T
	logPath string
}

func (e *election) startProcess(identityFile, timings string) *process {
	return e.startProcessOn(e.Kubeconfig, identityFile, timings)
}

func (e *election) startProcessOn(kubeconfig, identityFile, timings string) *process {
	p := &process{Cmd: exec.Command(os.Args[0], identityFile, timings), t: e.t, logPath: filepath.Join(e.t.TempDir(), "log")}
	log, err := os.Create(p.logPath)
	check(e.t, err)
	p.Env = append(os.Environ(), replicaVariable+"="+kubeconfig, "POD_NAME=a", "POD_NAMESPACE="+e.Namespace)
	p.Stdout, p.Stderr = log, log
	check(e.t, errors.Join(p.Start(), log.Close()))
	e.t.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func (p *process) log() string {
	text, err := os.ReadFile(p.logPath)
	check(p.t, err)
	return string(text)
}

func (p *process) awaitLog(text string) *process {
	p.t.Helper()
	until(p.t, "the process logs "+text, func() bool { return strings.Contains(p.log(), text) })
	return p
}

// The lease is an hour long, so only the identity file can explain a new term.
func TestARestartedProcessDoesNotWaitForItsOldTerm(t *testing.T) {
	e := newElection(t)
	file := filepath.Join(t.TempDir(), "identity")
	e.startProcess(file, "long").awaitLog("working").kill()
	e.startProcess(file, "long").awaitLog("working").kill()

	// A start that dies before it reaches the server must not lose the proof.
	proxy := e.Proxy()
	proxy.Stop()
	e.startProcessOn(proxy.Kubeconfig, file, "long").awaitLog("Attempting to acquire").kill()
	e.startProcess(file, "long").awaitLog("working")
}

func TestARestartTakesNothingWithoutProof(t *testing.T) {
	for name, prepare := range map[string]func(e *election, first *process, file string) (nextFile string){
		"the leader is only paused": func(e *election, first *process, file string) string {
			check(e.t, first.Process.Signal(syscall.SIGSTOP))
			return file
		},
		"the file is a copy": func(e *election, _ *process, file string) string {
			text, err := os.ReadFile(file)
			check(e.t, errors.Join(err, os.WriteFile(file+".copy", text, 0o600)))
			return file + ".copy"
		},
		"the file was removed": func(e *election, _ *process, file string) string {
			check(e.t, os.Remove(file))
			return file
		},
		"an edit named the dead process": func(e *election, first *process, file string) string {
			dead := e.lease().Holder
			check(e.t, first.Process.Signal(syscall.SIGSTOP))
			e.edit(func(l lock.Lock) (lock.Object, error) { return l.WithHandover(false, lock.Handover{}) })
			e.editRecord(func(r *lock.Record) { r.Holder, r.Transitions = dead, r.Transitions+1 })
			first.kill()
			return file
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newElection(t)
			file := filepath.Join(t.TempDir(), "identity")
			file = prepare(e, e.startProcess(file, "long").awaitLog("working"), file)
			before := e.lease().Object.GetResourceVersion()

			// Its exit waits for any write that it has sent.
			next := e.startProcess(file, "long").awaitLog("new leader")
			check(t, errors.Join(next.Process.Signal(syscall.SIGTERM), next.Wait()))
			if after := e.lease(); after.Object.GetResourceVersion() != before || strings.Contains(next.log(), "working") {
				t.Errorf("the record is %+v, and the log:\n%s", after.Record, next.log())
			}
		})
	}
}

func TestAWrongIdentityFileIsAnErrorAndIsLeftAlone(t *testing.T) {
	e := newElection(t)
	dir := t.TempDir()
	const content = `{"version":1,"replicas":3}`
	check(t, os.WriteFile(dir+"/settings", []byte(content), 0o600))
	for _, path := range []string{dir, dir + "/missing/identity", dir + "/settings", dir + "/settings/identity", os.DevNull} {
		options := longTimings()
		options.IdentityFile = path
		if err := receive(t, "an error", e.start(spec{pod: "a", options: options}).result); err == nil || !strings.Contains(err.Error(), "option IdentityFile is") {
			t.Errorf("%s: %v", path, err)
		}
	}
	if text, err := os.ReadFile(dir + "/settings"); string(text) != content {
		t.Errorf("the other file now holds %q: %v", text, err)
	}
}

// A loop of links stands for a full quota, a read-only disk or an I/O error, none
// of which a test can cause without privileges.
func TestAnIdentityFileThatCannotBeOpenedCostsOnlyTheFastRestart(t *testing.T) {
	e := newElection(t)
	options := longTimings()
	options.IdentityFile = filepath.Join(t.TempDir(), "identity")
	check(t, os.Symlink(options.IdentityFile, options.IdentityFile))
	if a := e.lead(spec{pod: "a", options: options}); !strings.Contains(a.log(), "Cannot use IdentityFile") {
		t.Errorf("the log:\n%s", a.log())
	}
}

func TestAnElectorThatHasReturnedIsNotInItsIdentityFile(t *testing.T) {
	e := newElection(t)
	options := elect.Options{Name: lockName, IdentityFile: filepath.Join(t.TempDir(), "identity")}
	check(t, os.WriteFile(options.IdentityFile, []byte(`{"identityFileVersion":1,"fi`), 0o600)) // Cut short by a crash.
	a := e.lead(spec{pod: "a", options: options})
	recorded := func() bool {
		text, err := os.ReadFile(options.IdentityFile)
		check(t, err)
		return strings.Contains(string(text), a.Identity())
	}
	during := recorded()
	if a.stop(t); !during || recorded() {
		t.Errorf("recorded while running: %t, and afterwards: %t", during, recorded())
	}
}

func TestAnExitAfterAPauseIsLogged(t *testing.T) {
	e := newElection(t)
	paused := e.startProcess("", "short").awaitLog("working")
	check(t, paused.Process.Signal(syscall.SIGSTOP))
	e.lead(spec{pod: "b", options: shortTimings()})
	check(t, paused.Process.Signal(syscall.SIGCONT))
	if _ = paused.Wait(); paused.ProcessState.ExitCode() != 1 || !strings.Contains(paused.log(), "was paused") {
		t.Errorf("the process ended with %s:\n%s", paused.ProcessState, paused.log())
	}
}
