package nodelab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// toolsVariable names a folder like the one that .ci/node-tools fills.
const toolsVariable = "NODE_TOOLS"

const (
	kubernetesFolder = "k8s/bin"
	cniFolder        = "usr/lib/cni"
)

// toolFolders are where that folder has programs. Debian has moved some between releases.
func toolFolders(tools string) (folders []string) {
	for _, folder := range []string{kubernetesFolder, "usr/bin", "usr/sbin", "bin"} {
		folders = append(folders, filepath.Join(tools, folder))
	}
	return folders
}

// findTools returns the folder, or names all that it lacks.
func findTools() (string, error) {
	if os.Getenv(toolsVariable) == "" {
		return "", fmt.Errorf("%s is not set: `make test-nodes` installs the programs and sets it", toolsVariable)
	}
	tools, err := filepath.Abs(os.Getenv(toolsVariable))
	if err != nil {
		return "", err
	}
	var missing []string
	for _, name := range []string{
		"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "kubelet",
		"containerd", "containerd-shim-runc-v2", "ctr", "runc", "busybox", "bridge", "host-local", "loopback",
	} {
		if !hasProgram(append(toolFolders(tools), filepath.Join(tools, cniFolder)), name) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		err = fmt.Errorf("%s has no %s: unset %s, and `make test-nodes` installs them", tools, strings.Join(missing, ", "), toolsVariable)
	}
	for _, name := range []string{"ldd", "mount", "umount"} {
		if !hasProgram([]string{"/usr/bin", "/bin"}, name) {
			err = errors.Join(err, fmt.Errorf("this machine has no %s: install it", name))
		}
	}
	return tools, err
}

func hasProgram(folders []string, name string) bool {
	for _, folder := range folders {
		if _, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return true
		}
	}
	return false
}
