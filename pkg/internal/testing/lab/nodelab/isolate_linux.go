package nodelab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// The folders inside the namespaces. Their paths are short, since they hold
// sockets, and do not depend on who may enter the user's home.
const (
	root     = "/run/lab"
	toolsDir = root + "/tools"
	// Programs holds the files that Setup.Build made.
	Programs = root + "/bin"
	// Results is the only folder whose files outlast the namespaces. See [Outside].
	Results = root + "/results"
)

const (
	// Root in the namespaces is firstID on the machine.
	firstID, idCount = 200000, 65536

	stageVariable    = "NODELAB_STAGE"
	programsVariable = "NODELAB_PROGRAMS"
	resultsVariable  = "NODELAB_RESULTS"
	initVariable     = "NODELAB_INIT"
)

// Setup says what [Isolate] takes into the namespaces.
type Setup struct {
	// Build runs outside, and returns the paths of the programs that it made.
	Build func() ([]string, error)
	// KeepResults keeps the folder Results after a success too.
	KeepResults bool
}

// Isolate calls run in the namespaces, and returns its exit status. It does so by
// starting this program again with the same arguments, so main or TestMain must
// call it before anything that has an effect.
func Isolate(setup Setup, run func() int) int {
	var status int
	var err error
	switch os.Getenv(stageVariable) {
	case "inside":
		return run()
	case "init":
		status, err = beInit()
	default:
		status, err = startInit(setup)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error: cannot run real nodes:", err)
		return 1
	}
	return status
}

// Outside returns where the machine has a file of the folder [Results].
func Outside(path string) string {
	return os.Getenv(resultsVariable) + strings.TrimPrefix(path, Results)
}

// EnterCommand returns the words to put before a command to run it in the
// namespaces, with the cluster's kubeconfig.
func EnterCommand() string {
	return fmt.Sprintf("nsenter -a -t $(pgrep -oP %s) env %s", os.Getenv(initVariable), strings.Join(environment(), " "))
}

// environment is all that programs in the namespaces get, so that none of them
// finds the user's own cluster.
func environment() []string {
	path := slices.Concat([]string{Programs}, toolFolders(toolsDir), []string{"/usr/sbin:/usr/bin:/sbin:/bin"})
	return []string{
		"PATH=" + strings.Join(path, ":"),
		"HOME=" + root,
		"TMPDIR=" + root,
		"KUBECONFIG=" + clusterDir + "/kubeconfig",
	}
}

// startInit starts the first process of a PID namespace. When that ends, the kernel
// ends all the others, and their mounts go with them.
func startInit(setup Setup) (int, error) {
	tools, err := findTools()
	if os.Geteuid() != 0 {
		err = errors.Join(err, errors.New("it takes root to map a range of user ids: run this as root"))
	}
	if err != nil {
		return 0, err
	}
	programs, err := setup.Build()
	if err != nil {
		return 0, err
	}
	results, err := os.MkdirTemp("", "kubectl-leader-nodes-")
	if err != nil {
		return 0, err
	}

	cmd := again("/proc/self/exe", "init", toolsVariable+"="+tools, resultsVariable+"="+results,
		programsVariable+"="+strings.Join(programs, string(filepath.ListSeparator)))
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	// Linux sends the parent-death signal when the forking thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return 0, errors.Join(fmt.Errorf("make PID and mount namespaces (a container must be privileged): %w", err), os.Remove(results))
	}
	if cmd.Wait() == nil && !setup.KeepResults {
		return 0, os.RemoveAll(results)
	}
	fmt.Fprintln(os.Stderr, "Logs and results are in", results)
	return cmd.ProcessState.ExitCode(), nil
}

// again returns the command for the next stage of this program.
func again(self, stage string, env ...string) *exec.Cmd {
	// That file is in a folder which only the real root may enter. Without it,
	// `go test` caches no result.
	args := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile=") })
	cmd := exec.Command(self, args...)
	cmd.Env = slices.Concat(env, []string{stageVariable + "=" + stage})
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}
