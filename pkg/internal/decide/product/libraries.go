package product

import "github.com/kubectl-leader/kubectl-leader/pkg/lock"

// libraries are the election clients that differ from client-go.
func libraries() []Product {
	return []Product{{
		Name:    "the Python client",
		matches: []match{{format: lock.FormatPython}},
		Library: true, WorksOnAfterLoss: true,
		Caveat: "the Python client reports the loss but leaves its worker thread running; unless the program exits then, restart its pod",
	}}
}
