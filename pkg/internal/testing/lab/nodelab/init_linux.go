package nodelab

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// beInit is the first process of the PID namespace, and the last that is the
// machine's root. It lays out the folders, starts the next stage without
// privileges, and buries orphans until that stage ends.
func beInit() (int, error) {
	if os.Getpid() != 1 {
		return 0, fmt.Errorf("%s is the lab's own variable: unset it", stageVariable)
	}
	pidOutside, err := os.Readlink("/proc/self")
	if err != nil {
		return 0, err
	}
	syscall.Umask(0o022) // The next stage, and pods, are other users.
	const self = root + "/self"
	if err := layOut(self); err != nil {
		return 0, fmt.Errorf("lay out %s: %w", root, err)
	}

	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: firstID, Size: idCount}}
	cmd := again(self, "inside", append(environment(), "KUBEBUILDER_ASSETS="+toolsDir+"/"+kubernetesFolder,
		resultsVariable+"="+os.Getenv(resultsVariable), initVariable+"="+pidOutside)...)
	cmd.Dir = root
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true,
		Credential: &syscall.Credential{Uid: 0, Gid: 0},
		Setsid:     true, // Linux shares the CPU by session.
	}
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("make user and network namespaces (see sysctl user.max_user_namespaces): %w", err)
	}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, err
		}
		if pid == cmd.Process.Pid {
			return status.ExitStatus(), nil
		}
	}
}

// layOut puts the lab's folders on a new /run, which also hides the sockets of the
// machine's own daemons.
func layOut(self string) error {
	// First of all, so that no mount reaches the machine.
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := syscall.Mount("proc", "/proc", "proc", syscall.MS_NOSUID|syscall.MS_NODEV|syscall.MS_NOEXEC, ""); err != nil {
		return err
	}
	if err := syscall.Mount("tmpfs", "/run", "tmpfs", 0, fmt.Sprintf("mode=755,uid=%[1]d,gid=%[1]d", firstID)); err != nil {
		return err
	}
	results := os.Getenv(resultsVariable)
	err := errors.Join(
		os.MkdirAll(Programs, 0o755), os.Chown(root, firstID, firstID),
		os.Chown(results, firstID, firstID), os.Chmod(results, 0o755),
		bind(os.Getenv(toolsVariable), toolsDir), bind(results, Results),
		copyProgram("/proc/self/exe", self),
	)
	// They are copied, so that another build does not change a run that has begun.
	for _, program := range filepath.SplitList(os.Getenv(programsVariable)) {
		err = errors.Join(err, copyProgram(program, filepath.Join(Programs, filepath.Base(program))))
	}
	return err
}

func bind(source, target string) error {
	if err := os.Mkdir(target, 0o755); err != nil {
		return err
	}
	if err := syscall.Mount(source, target, "", syscall.MS_BIND, ""); err != nil {
		return fmt.Errorf("mount %s: %w", source, err)
	}
	return nil
}

func copyProgram(source, target string) error {
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return os.WriteFile(target, content, 0o755)
}
