package elect_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"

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
