package ctrlelect_test

import (
	"log"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect/ctrlelect"
)

func ExampleNewManager() {
	mgr, err := ctrlelect.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		LeaderElection:   true,
		LeaderElectionID: "cart.example.com",
	}, ctrlelect.WithIdentityFile("/run/election/identity")) // On an emptyDir.
	if err != nil {
		log.Fatal(err)
	}
	// Set up controllers and webhooks as with any manager.
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}
