//go:build release

package release_test

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"
)

// artifact is an entry of goreleaser's dist/artifacts.json.
type artifact struct{ Type, Name, Path, Goos, Goarch string }

// snapshot is a clone in which goreleaser has run.
type snapshot struct {
	source    place
	version   string
	artifacts []artifact
}

func (s snapshot) find(t *testing.T, kind, goos, goarch string) artifact {
	t.Helper()
	i := slices.IndexFunc(s.artifacts, func(a artifact) bool { return a.Type == kind && a.Goos == goos && a.Goarch == goarch })
	if i < 0 {
		t.Fatalf("there is no %s for %s/%s", kind, goos, goarch)
	}
	return s.artifacts[i]
}

func (s snapshot) checksum(archive string) string {
	return fmt.Sprintf("%x", sha256.Sum256(s.source.read("dist", archive)))
}

func TestSnapshot(t *testing.T) {
	s := snapshot{source: clone(t, ".")}
	s.source.run("goreleaser", "check")
	s.source.run("goreleaser", "release", "--snapshot", "--timeout=50m")
	var metadata struct{ Version string }
	for name, into := range map[string]any{"metadata.json": &metadata, "artifacts.json": &s.artifacts} {
		if err := json.Unmarshal(s.source.read("dist", name), into); err != nil {
			t.Fatal(err)
		}
	}
	s.version = "v" + metadata.Version

	t.Run("krew installs every archive", s.testEveryArchive)
	t.Run("what krew installs works", s.testInstalled)
	t.Run("the template gives the same manifest", s.testTemplate)
	t.Run("Linux binaries are static and stripped", s.testStatic)
	t.Run("another clone gives the same binary", s.testReproducible)
}

// krewInstall installs an archive in a new root, and returns that. krew checks the
// archive against the manifest's checksum.
func (s snapshot) krewInstall(t *testing.T, goos, goarch string) string {
	root := t.TempDir()
	krew := place{t, root, []string{"HOME=" + root, "KREW_ROOT=" + root, "KREW_NO_UPGRADE_CHECK=1", "KREW_OS=" + goos, "KREW_ARCH=" + goarch}}
	krew.run("kubectl-krew", "install",
		"--manifest="+s.source.path("dist", "krew", "leader.yaml"), "--archive="+s.source.path(s.find(t, "Archive", goos, goarch).Path))
	return root
}

func (s snapshot) testEveryArchive(t *testing.T) {
	for _, goos := range []string{"linux", "darwin", "windows"} {
		for _, goarch := range []string{"amd64", "arm64"} {
			archive := s.find(t, "Archive", goos, goarch).Name
			contains(t, string(s.source.read("dist", "checksums.txt")), s.checksum(archive)+"  "+archive)
			store := filepath.Join(s.krewInstall(t, goos, goarch), "store", "leader", s.version)
			for _, name := range []string{"LICENSE", "plugins/k9s/leader.yaml", "plugins/rbac/read.yaml"} {
				if _, err := os.Stat(filepath.Join(store, name)); err != nil {
					t.Errorf("%s: %v", archive, err)
				}
			}
			built := must(buildinfo.ReadFile(filepath.Join(store, s.find(t, "Binary", goos, goarch).Name))).String()
			for _, setting := range []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0"} {
				contains(t, built, setting)
			}
		}
	}
}

func (s snapshot) testInstalled(t *testing.T) {
	if got := useIt(t, filepath.Join(s.krewInstall(t, runtime.GOOS, runtime.GOARCH), "bin")); got != s.version {
		t.Errorf("the version is %s, want %s", got, s.version)
	}
}

// testTemplate fills the template in as krew-release-bot does, but from the archives
// in dist.
func (s snapshot) testTemplate(t *testing.T) {
	functions := template.FuncMap{"addURIAndSha": func(uri, tag string) string {
		uri = strings.ReplaceAll(uri, "{{ .TagName }}", tag)
		return fmt.Sprintf("uri: %s\n    sha256: %s", uri, s.checksum(path.Base(uri)))
	}}
	var filled bytes.Buffer
	manifest := must(template.New("").Funcs(functions).Parse(string(s.source.read("krew", "leader.yaml.tmpl"))))
	if err := manifest.Execute(&filled, map[string]string{"TagName": s.version}); err != nil {
		t.Fatal(err)
	}
	decode := func(text []byte) (value any) {
		if err := yaml.Unmarshal(text, &value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	anyOrder := cmpopts.SortSlices(func(a, b any) bool { return fmt.Sprint(a) < fmt.Sprint(b) })
	if diff := cmp.Diff(decode(s.source.read("dist", "krew", "leader.yaml")), decode(filled.Bytes()), anyOrder); diff != "" {
		t.Errorf("-goreleaser +template:\n%s", diff)
	}
}

func (s snapshot) testStatic(t *testing.T) {
	for _, goarch := range []string{"amd64", "arm64"} {
		binary := must(elf.NewFile(bytes.NewReader(s.source.read(s.find(t, "Binary", "linux", goarch).Path))))
		for _, section := range []string{".interp", ".dynamic", ".symtab", ".debug_info"} {
			if binary.Section(section) != nil {
				t.Errorf("the binary for %s has a %s section", goarch, section)
			}
		}
	}
}

// testReproducible builds at another time and in another folder. The two builds
// share Go's cache of compiled packages.
func (s snapshot) testReproducible(t *testing.T) {
	again := clone(t, s.source.dir)
	again.run("goreleaser", "build", "--snapshot", "--single-target", "--output=again")
	if !bytes.Equal(again.read("again"), s.source.read(s.find(t, "Binary", runtime.GOOS, runtime.GOARCH).Path)) {
		t.Error("the binaries differ")
	}
}
