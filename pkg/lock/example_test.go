package lock_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// cartLease stands for a Lease that was read from a cluster.
func cartLease() *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "cart"},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       ptr.To("cart-0"),
			LeaseDurationSeconds: ptr.To[int32](15),
			LeaseTransitions:     ptr.To[int32](3),
			RenewTime:            ptr.To(metav1.NewMicroTime(time.Date(2025, 1, 1, 12, 0, 0, 0, time.UTC))),
		},
	}
}

// Who holds a lock, whatever its format.
func ExampleDecode() {
	for _, l := range lock.Decode(cartLease()) {
		if l.Err != nil {
			log.Fatal(l.Err)
		}
		fmt.Printf("%s holds %s for %s\n", l.Holder, l.Name(), l.Duration)
	}
	// Output: cart-0 holds cart for 15s
}

// Whether the holder has stopped renewing. This is for reports: an elector must not go by it.
func ExampleLock_Expired() {
	l := lock.Decode(cartLease())[0]
	fmt.Println(l.Expired(l.RenewTime.Add(10 * time.Second)))
	fmt.Println(l.Expired(l.RenewTime.Add(time.Minute)))
	// Output:
	// false true
	// true true
}

// Rewrite keeps the resourceVersion, so an update with its result is a compare-and-swap.
func ExampleLock_Rewrite() {
	l := lock.Decode(cartLease())[0]
	record := l.Record
	record.Duration = time.Minute
	obj, err := l.Rewrite(record)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(lock.Decode(obj)[0].Duration)
	// Output: 1m0s
}

// Only a leader on pkg/elect takes requests.
func ExampleLock_RequestHandover() {
	l := lock.Decode(cartLease())[0]
	_, _, err := l.RequestHandover(lock.HandoverRequest{To: "cart-1", Patience: 5 * time.Second})
	fmt.Println(l.OffersHandover(), errors.Is(err, lock.ErrNotOffered))
	// Output: false true
}
