# A Lease that has run out, on an API server that answered at once.
# want: error no-leader kube-system/kube-scheduler
# quiet: api-unavailable
apiVersion: v1
kind: List
items:
- apiVersion: kubectl-leader/v1
  kind: Snapshot
  metadata: {name: snapshot}
  version: 1
  time: "2026-03-10T12:00:00Z"
  clock: server
  count: 1
  covered: [{resource: leases}, {resource: configmaps}, {resource: endpoints}, {resource: pods}]
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata: {namespace: kube-system, name: kube-scheduler}
  spec: {holderIdentity: master-1_0b9a1c52-6f0e-4c57-9d3a-2f6f6c1f7a10, leaseDurationSeconds: 15, leaseTransitions: 3, acquireTime: "2026-03-10T09:00:00.000000Z", renewTime: "2026-03-10T11:58:00.000000Z"}
