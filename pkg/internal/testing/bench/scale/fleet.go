package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

const (
	fleetSize = 20
	roundTrip = 100 * time.Millisecond
)

// timeFleet reaches one cluster through many addresses, each of which is a round trip away.
func (b bench) timeFleet(ctx context.Context, s settings) error {
	config, err := clientcmd.LoadFromFile(b.Kubeconfig)
	if err != nil {
		return err
	}
	direct := config.Contexts[config.CurrentContext]
	for i := range fleetSize {
		proxy, err := b.StartProxy()
		if err != nil {
			return err
		}
		defer proxy.Stop()
		proxy.Inject(lab.Delay(roundTrip))
		proxy.DelayConnections(2 * roundTrip) // One for TCP, and one for TLS 1.3.
		name, cluster := fmt.Sprint("far-", i), config.Clusters[direct.Cluster].DeepCopy()
		cluster.Server = proxy.Config.Host
		config.Clusters[name], config.Contexts[name] = cluster, &clientcmdapi.Context{Cluster: name, AuthInfo: direct.AuthInfo}
	}
	path := filepath.Join(b.Dir, "fleet")
	if err := clientcmd.WriteToFile(*config, path); err != nil {
		return err
	}

	var commands []*command
	for _, name := range []string{"ls", "doctor"} {
		one := &command{line: "kubectl leader " + name + " -A --context far-0"}
		commands = append(commands, one, &command{line: "kubectl leader " + name + " -A --contexts far-*", peer: one})
	}
	commands = b.withBaseline(commands)
	if err := b.takeTurns(ctx, commands, path, s.runs); err != nil {
		return err
	}
	fmt.Printf("%d contexts, with a round trip of %s\n", fleetSize, roundTrip)
	table := [][]render.Cell{render.Cells("COMMAND", "MEDIAN", "RATIO")}
	for _, c := range commands {
		table = append(table, render.Cells(c.figures()...))
	}
	return render.Table(os.Stdout, render.Palette{}, table)
}
