# The only replica exits with 1 as soon as it starts, too soon to have lost a lock.
# want: error no-leader shop/cart crash
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart, creationTimestamp: "2026-02-08T12:00:00Z"}
spec: {holderIdentity: cart-6d5f8b9c7-x2k7q_5f0c2a9e, leaseDurationSeconds: 15, acquireTime: "2026-03-10T11:00:00.000000Z", renewTime: "2026-03-10T11:50:00.000000Z", leaseTransitions: 1}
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
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: false
    restartCount: 6
    state: {waiting: {reason: CrashLoopBackOff}}
    lastState: {terminated: {exitCode: 1, reason: Error, startedAt: "2026-03-10T11:58:00Z", finishedAt: "2026-03-10T11:58:01Z"}}
