package lab

import (
	"context"
	"fmt"
	"io"
)

// Process is an executable to run in a pod. Its Run method is a [Program].
//
// It finds POD_NAME, POD_NAMESPACE, NODE_NAME, HOSTNAME and KUBECONFIG in its
// environment, and has the pod's hostname where [CanSetHostname]. What it prints
// goes to NAMESPACE_POD.log in the cluster's folder, and to the container's log.
type Process struct {
	Path string
	Args []string
	// Env holds further variables, as NAME=value.
	Env []string
	// Output, if set, also receives what the process prints.
	Output io.Writer
}

// Run runs the process until it exits, and passes signals on to it.
func (p Process) Run(ctx context.Context, container *Container) error {
	pod := container.Pod
	kubeconfig, err := container.cluster.WriteKubeconfig(container.Config, pod.Namespace)
	if err != nil {
		return err
	}
	output := container.Log()
	if p.Output != nil {
		output = io.MultiWriter(output, p.Output)
	}
	process, err := startChild(childSpec{
		path: p.Path,
		args: p.Args,
		env: append([]string{
			"POD_NAME=" + pod.Name,
			"POD_NAMESPACE=" + pod.Namespace,
			"NODE_NAME=" + pod.Spec.NodeName,
			"HOSTNAME=" + container.Hostname(),
			"KUBECONFIG=" + kubeconfig,
		}, p.Env...),
		hostname: container.Hostname(),
		logPath:  container.cluster.logPath(pod.Namespace + "_" + pod.Name),
		output:   output,
	})
	if err != nil {
		return err
	}

	select {
	case <-process.exited:
	case <-ctx.Done():
		if container.alive.Err() == nil {
			process.terminate()
		}
	}
	select {
	case <-process.exited:
	case <-container.Killed():
		process.kill()
	}
	if process.err != nil {
		return fmt.Errorf("%s: %w\n%s", p.Path, process.err, excerpt(process.log()))
	}
	return nil
}
