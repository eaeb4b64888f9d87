package elect_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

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
