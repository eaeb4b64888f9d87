# etcd stops as a yield begins. The leader gives up after requests that timed out, which no yield causes.
# want: warning lost-lease shop/cart timeout
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart, creationTimestamp: "2026-02-08T12:00:00Z"}
spec: {holderIdentity: cart-6d5f8b9c7-x2k7q_5f0c2a9e, leaseDurationSeconds: 15, acquireTime: "2026-03-10T11:59:30.000000Z", renewTime: "2026-03-10T11:59:59.000000Z", leaseTransitions: 1}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1", args: ["--leader-elect"]}]}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-m4n8p
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-2, containers: [{name: main, image: "cart:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    state: {running: {startedAt: "2026-03-10T11:59:11Z"}}
    restartCount: 1
    lastState:
      terminated:
        exitCode: 1
        reason: Error
        startedAt: "2026-03-10T11:00:00Z"
        finishedAt: "2026-03-10T11:59:10Z"
        message: |
          E0310 11:59:05.000000       1 leaderelection.go:429] Failed to update lock optimistically: Put "https://10.96.0.1:443/apis/coordination.k8s.io/v1/namespaces/shop/leases/cart?timeout=5s": context deadline exceeded, falling back to slow path
          E0310 11:59:10.000000       1 leaderelection.go:436] error retrieving resource lock shop/cart: Get "https://10.96.0.1:443/apis/coordination.k8s.io/v1/namespaces/shop/leases/cart?timeout=5s": context deadline exceeded
          I0310 11:59:10.000100       1 leaderelection.go:297] failed to renew lease shop/cart: context deadline exceeded
          E0310 11:59:10.000200       1 main.go:50] "problem running manager" err="leader election lost"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart.0}
involvedObject: {kind: Lease, namespace: shop, name: cart}
reason: LeaderYield
message: "ann yielded the lock from cart-6d5f8b9c7-m4n8p_0b7e4d12 to cart-6d5f8b9c7-x2k7q_5f0c2a9e (method: fence)"
firstTimestamp: "2026-03-10T11:59:00Z"
lastTimestamp: "2026-03-10T11:59:30Z"
