// Command prepare makes sure that the lab has its control plane, and prints the
// folder that holds it. Run before `go test`, it keeps a first build from
// counting against the tests' timeout.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func main() {
	binaries, err := lab.FindBinaries(context.Background(), os.Stderr)
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
	fmt.Println(binaries)
}
