//go:build release

package release_test

import "testing"

// install builds the plugin in source with go install, and returns its folder.
func install(t *testing.T, source place) string {
	bin := t.TempDir()
	place{t, source.dir, []string{"GOBIN=" + bin}}.run("go", "install", "./cmd/kubectl-leader")
	return bin
}

func TestGoInstall(t *testing.T) {
	if useIt(t, install(t, clone(t, "."))) == "" {
		t.Error("the plugin has no version")
	}
}

func TestAnotherModuleImportsTheLibraries(t *testing.T) {
	source, other := clone(t, "."), place{t: t, dir: t.TempDir()}
	other.run("go", "mod", "init", "example.com/controller")
	other.run("go", "mod", "edit", "-require="+module+"@v0.0.0", "-replace="+module+"="+source.dir)
	other.write("go.sum", string(source.read("go.sum")))
	other.write("main.go", `package main

import (
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"

	"`+module+`/pkg/elect"
	"`+module+`/pkg/lock"
)

func main() {
	holder := "cart-0"
	lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: &holder}}
	fmt.Println(elect.Lease, lock.Decode(lease)[0].Holder)
}
`)
	contains(t, other.run("go", "run", "-mod=mod", "."), "leases cart-0\n")
}
