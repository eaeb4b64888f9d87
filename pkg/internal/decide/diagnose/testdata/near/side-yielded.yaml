# yield --hold blocks the ConfigMap side of a split brain. The pod that it stopped is of another
# workload than the leader, its last words name no lock, and the yield's Event comes after the hold.
# want: info vacant-lock shop/cart-lock
# quiet: lost-lease
# unchecked: lost-lease
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: cart-lock
  creationTimestamp: "2026-02-08T12:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"kubectl-leader-yield_1-side","leaseDurationSeconds":15,"acquireTime":"2026-03-08T12:00:00Z","renewTime":"2026-03-10T11:59:59Z","leaderTransitions":1}'
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart-lock, creationTimestamp: "2026-03-10T11:55:00Z"}
spec: {holderIdentity: cart-7c9d4f5b8-t6vhd_0b7e4d12, leaseDurationSeconds: 15, acquireTime: "2026-03-10T11:55:00.000000Z", renewTime: "2026-03-10T11:59:59.000000Z"}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-7c9d4f5b8-t6vhd
  creationTimestamp: "2026-03-10T11:54:00Z"
  labels: {pod-template-hash: "7c9d4f5b8"}
  ownerReferences: [{kind: ReplicaSet, name: cart-7c9d4f5b8, controller: true}]
spec: {nodeName: node-2, containers: [{name: main, image: "cart:v2"}]}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: legacy-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: legacy-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    state: {running: {startedAt: "2026-03-10T11:59:01Z"}}
    restartCount: 1
    lastState: {terminated: {exitCode: 1, reason: Error, startedAt: "2026-03-07T12:00:00Z", finishedAt: "2026-03-10T11:59:00Z", message: "F0310 11:59:00.000000       1 leaderelection.go:90] leader election lost"}}
