package nodelab

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// Image returns the name that [LoadImage] gives to the image of a program.
func Image(program string) string { return "lab.test/" + filepath.Base(program) + ":1" }

// LoadImage gives the nodes an image that has the program in /bin, and the libraries
// that it needs. The program is a path, or a name on the PATH.
func LoadImage(ctx context.Context, program string, nodes ...*Node) error {
	image, err := buildImage(ctx, program)
	if err != nil {
		return fmt.Errorf("make an image of %s: %w", program, err)
	}
	for _, node := range nodes {
		cmd := exec.CommandContext(ctx, "ctr", "--address", node.path("containerd.sock"), "--namespace", "k8s.io", "images", "import", "-")
		cmd.Stdin = bytes.NewReader(image)
		if err := run(cmd); err != nil {
			return err
		}
	}
	return nil
}

// buildImage returns an archive as `docker save` writes it.
func buildImage(ctx context.Context, program string) ([]byte, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	if files["bin/"+filepath.Base(path)], err = os.ReadFile(path); err != nil {
		return nil, err
	}
	needed, err := librariesOf(ctx, path)
	if err != nil {
		return nil, err
	}
	for _, library := range needed {
		if files[strings.TrimPrefix(library, "/")], err = os.ReadFile(library); err != nil {
			return nil, err
		}
	}
	layer, err := archive(files)
	if err != nil {
		return nil, err
	}
	// Only the image of busybox is run without a command, to hold a pod's namespaces.
	const config = `{"os": "linux", "architecture": %q, "rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]},
		"config": {"Env": ["PATH=/bin"], "Cmd": ["busybox", "sleep", "2147483647"]}}`
	return archive(map[string][]byte{
		"layer.tar":     layer,
		"config.json":   fmt.Appendf(nil, config, runtime.GOARCH, sha256.Sum256(layer)),
		"manifest.json": fmt.Appendf(nil, `[{"Config": "config.json", "RepoTags": [%q], "Layers": ["layer.tar"]}]`, Image(path)),
	})
}

// librariesOf includes the loader, which ldd leaves out if the program needs nothing else.
func librariesOf(ctx context.Context, path string) ([]string, error) {
	program, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = program.Close() }()
	section := program.Section(".interp")
	if section == nil {
		return nil, nil
	}
	loader, err := section.Data()
	if err != nil {
		return nil, err
	}
	libraries := []string{strings.TrimRight(string(loader), "\x00")}
	listing, err := exec.CommandContext(ctx, "ldd", path).Output()
	for _, match := range regexp.MustCompile(`=> (/\S+)`).FindAllSubmatch(listing, -1) {
		libraries = append(libraries, string(match[1]))
	}
	return libraries, err
}

func archive(files map[string][]byte) ([]byte, error) {
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(files[name]))})
		if err == nil {
			_, err = writer.Write(files[name])
		}
		if err != nil {
			return nil, errors.Join(err, writer.Close())
		}
	}
	err := writer.Close()
	return out.Bytes(), err
}
