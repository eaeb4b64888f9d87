package cluster

import (
	"context"
	"encoding/json"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// LeaseHolders returns the holder of each Lease in a namespace, by name. It asks the
// server's cache for the table that kubectl get prints, which has little else.
func (c *Client) LeaseHolders(ctx context.Context, namespace string) (map[string]string, error) {
	q := Query{Resource: snapshot.Leases, Namespace: namespace}
	var answer struct {
		// The cells are the name, the holder and the age.
		Rows []struct{ Cells [2]string }
		// Items come from a server that makes no tables.
		Items []coordinationv1.Lease
	}
	err := c.read(ctx, func() error {
		body, err := q.request(c.reads).Param("resourceVersion", "0").Param("includeObject", string(metav1.IncludeNone)).
			SetHeader("Accept", "application/json;as=Table;g=meta.k8s.io;v=v1,application/json").Stream(ctx)
		if err != nil {
			return err
		}
		defer body.Close()
		return json.NewDecoder(body).Decode(&answer)
	})
	holders := make(map[string]string, len(answer.Rows))
	for _, row := range answer.Rows {
		holders[row.Cells[0]] = row.Cells[1]
	}
	for _, lease := range answer.Items {
		holders[lease.Name] = ptr.Deref(lease.Spec.HolderIdentity, "")
	}
	return holders, c.failure("list", q, err)
}
