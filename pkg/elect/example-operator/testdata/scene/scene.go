// Package scene is what the tests put into the scaffold, stock and ported alike: the
// reconcilers' logic, and the options that fit it into the lab.
package scene

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	shopv1 "github.com/kubectl-leader/kubectl-leader/pkg/elect/example-operator/testdata/scaffold/api/v1"
)

// NoFilter stands in for the metrics filter, which would bring in all of k8s.io/apiserver.
var NoFilter = metricsserver.Options{}.FilterProvider

func has(trait string) bool { return slices.Contains(strings.Fields(os.Getenv("SCENE_TRAITS")), trait) }

// Adapt keeps the operator to its namespace and to loopback, and shortens its timings.
func Adapt(o ctrl.Options) ctrl.Options {
	namespace := os.Getenv("POD_NAMESPACE")
	o.LeaderElectionID, o.LeaderElectionNamespace = namespace, namespace
	o.LeaseDuration, o.RenewDeadline, o.RetryPeriod = ptr.To(8*time.Second), ptr.To(5*time.Second), ptr.To(time.Second)
	o.LeaderElectionReleaseOnCancel = has("release")
	o.Controller.EnableWarmup = ptr.To(has("warm"))
	o.Cache.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	server := &o.WebhookServer.(*webhook.DefaultServer).Options
	server.Host = "127.0.0.1"
	server.Port, _ = strconv.Atoi(os.Getenv("SCENE_WEBHOOK_PORT"))
	return o
}

// report appends a line to the file that all replicas share.
func report(pushed string) {
	file, err := os.OpenFile(os.Getenv("SCENE_LOG"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	fmt.Fprintln(file, os.Getenv("SCENE_NAME"), os.Getpid(), pushed)
}

// pushed is the operator's memory.
var pushed string

// Push sends a Cart's value to another system, unless it remembers having done so.
func Push(ctx context.Context, reader client.Reader, request ctrl.Request) (ctrl.Result, error) {
	var cart shopv1.Cart
	if err := reader.Get(ctx, request.NamespacedName, &cart); err != nil || *cart.Spec.Foo == pushed {
		return ctrl.Result{}, err
	}
	pushed = *cart.Spec.Foo
	report(pushed)
	switch {
	case has("slow"):
		<-ctx.Done()
	case has("deaf"):
		time.Sleep(time.Hour)
	}
	return ctrl.Result{}, nil
}

// Tick shows when the second controller runs.
func Tick() (ctrl.Result, error) {
	report("")
	return ctrl.Result{RequeueAfter: 50 * time.Millisecond}, nil
}

// Stray may work as a leader outside the manager. beforeExit then takes a while, as a flush of traces does.
func Stray(mgr ctrl.Manager) (beforeExit func()) {
	if !has("stray") {
		return func() {}
	}
	go func() {
		<-mgr.Elected()
		for range time.Tick(10 * time.Millisecond) {
			report("")
		}
	}()
	return func() { time.Sleep(time.Second) }
}
