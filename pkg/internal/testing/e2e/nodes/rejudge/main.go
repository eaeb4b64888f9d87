// Command rejudge judges saved scenes again, and rewrites their stories. It is for
// work on the judge, and needs no cluster. Its arguments are folders of evidence.
package main

import (
	"fmt"
	"os"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/judge"
)

func main() {
	var tally judge.Tally
	status := 0
	for _, dir := range os.Args[1:] {
		saved, err := judge.Load(dir)
		if err == nil {
			err = saved.Save(dir)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			status = 1
			continue
		}
		statements := saved.Judge()
		tally.Add(statements)
		if report := judge.Falsehoods(statements); report != "" {
			fmt.Printf("%s: %s\n", dir, report)
			status = 1
		}
	}
	fmt.Print(&tally)
	os.Exit(status)
}
