# A pkg/elect leader wakes after its term. No request failed, so its log has none to look for.
# want: warning lost-lease shop/cart paused
# says: The process says that it was paused or had no CPU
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
          E0310 11:59:10.000000       1 overrun.go:53] "The term ended while this process was paused or had no CPU, and another replica may lead by now" lock="shop/cart" overdue="20s" exiting=true
