package elect_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

func Example() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	elector, err := elect.New(config, elect.Options{Name: "cart"})
	if err != nil {
		log.Fatal(err)
	}
	probes, err := net.Listen("tcp", ":8081")
	if err != nil {
		log.Fatal(err)
	}
	go func() { log.Fatal(http.Serve(probes, elector.Handler())) }()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err = elector.Run(ctx, func(ctx context.Context) error {
		<-ctx.Done() // Work until then, and return only once it has stopped.
		return nil
	})
	if err != nil {
		log.Print(err)
	}
}

// One code path serves both one replica and several.
func ExampleElector_Run_disabled() {
	elector, err := elect.New(nil, elect.Options{Name: "cart", Disabled: true})
	if err != nil {
		log.Fatal(err)
	}
	err = elector.Run(context.Background(), func(context.Context) error {
		fmt.Println("leading:", elector.Leading())
		return nil
	})
	fmt.Println("error:", err)
	// Output:
	// leading: true
	// error: <nil>
}

// A leader that cannot do its work lets a standby try.
func ExampleElector_Resign() {
	elector, err := elect.New(nil, elect.Options{Name: "cart", Disabled: true}) // So nobody can take over.
	if err != nil {
		log.Fatal(err)
	}
	_ = elector.Run(context.Background(), func(ctx context.Context) error {
		if err := elector.Resign(ctx); errors.Is(err, elect.ErrNoSuccessor) {
			fmt.Println("still leading:", elector.Leading())
		}
		return nil
	})
	// Output: still leading: true
}

// A standby is ready too, because readiness that depends on leading stalls rollouts.
func ExampleElector_Handler() {
	elector, err := elect.New(&rest.Config{Host: "https://cluster.invalid"}, elect.Options{Name: "cart", Namespace: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	answer := httptest.NewRecorder()
	elector.Handler().ServeHTTP(answer, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/readyz", nil))
	fmt.Println(elector.Leading(), answer.Code)
	// Output: false 200
}

// Work beside the function of Run starts with each term, and ends with it.
func ExampleElector_EachTerm() {
	elector, err := elect.New(nil, elect.Options{Name: "cart", Disabled: true})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	sweep := elector.EachTerm(func(context.Context) error {
		fmt.Println("sweeping as leader:", elector.Leading())
		stop()
		return nil
	})
	go func() { _ = sweep(ctx) }() // With a manager: mgr.Add(manager.RunnableFunc(sweep))
	_ = elector.Start(ctx)
	// Output: sweeping as leader: true
}

// A standby's write fails before anything is sent.
func ExampleElector_Gate() {
	config := &rest.Config{Host: "https://cluster.invalid"}
	elector, err := elect.New(config, elect.Options{Name: "cart", Namespace: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	client := kubernetes.NewForConfigOrDie(elector.Gate(config))
	err = client.CoreV1().ConfigMaps("shop").Delete(context.Background(), "prices", metav1.DeleteOptions{})
	fmt.Println(errors.Is(err, elect.ErrNotLeader))
	// Output: true
}

// A store that refuses numbers lower than one it has seen is safe from a deposed leader.
func ExampleTerm() {
	work := func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPut, "https://store.invalid/prices", nil)
		if err != nil {
			return err
		}
		if term, ok := elect.Term(ctx); ok {
			request.Header.Set("Fencing-Token", fmt.Sprint(term))
		}
		return nil // Send it here.
	}
	_ = work // Pass it to Elector.Run.
}

func ExampleNew_invalid() {
	_, err := elect.New(nil, elect.Options{Name: "cart", Lock: "lease"})
	fmt.Println(err)
	// Output:
	// elect: option Lock is "lease": it must be leases, configmaps, endpoints, configmapsleases, endpointsleases or auto
}

// client-go's own elector holds both locks, for the release between a ConfigMap lock and a Lease.
func ExampleNewResourceLock() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	both, err := elect.NewResourceLock(config, elect.Options{Name: "cart", Lock: elect.ConfigMapAndLease})
	if err != nil {
		log.Fatal(err)
	}
	leaderelection.RunOrDie(context.Background(), leaderelection.LeaderElectionConfig{
		Lock:          both,
		LeaseDuration: 15 * time.Second,
		RenewDeadline: 10 * time.Second,
		RetryPeriod:   2 * time.Second,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) { <-ctx.Done() }, // Work until then.
			OnStoppedLeading: func() { log.Fatal("lost the lock") },
		},
	})
}

func ExampleBecome() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	ctx, err := elect.Become(context.Background(), config, elect.ForLifeOptions{Name: "cart-lock"})
	if err != nil {
		log.Fatal(err)
	}
	<-ctx.Done() // Work until then.
	log.Print(context.Cause(ctx))
}
