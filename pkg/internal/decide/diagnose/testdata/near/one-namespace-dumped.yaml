# No flag names the lock, and it may be in a namespace that was not dumped.
# quiet: never-elected
# unchecked: never-elected
apiVersion: v1
kind: List
items:
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata: {namespace: shop, name: mail, creationTimestamp: "2026-02-08T12:00:00Z"}
  spec: {holderIdentity: mail-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f, leaseDurationSeconds: 15, acquireTime: "2026-03-10T11:40:20.000000Z", renewTime: "2026-03-10T11:59:59.000000Z", leaseTransitions: 1}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: shop
    name: mail-6d5f8b9c7-x2k7q
    creationTimestamp: "2026-03-07T12:00:00Z"
    labels: {pod-template-hash: "6d5f8b9c7"}
    ownerReferences: [{kind: ReplicaSet, name: mail-6d5f8b9c7, controller: true}]
  spec: {nodeName: node-1, containers: [{name: main, image: "mail:v1", args: ["--leader-elect"]}]}
  status:
    phase: Running
- apiVersion: v1
  kind: ConfigMap
  metadata: {namespace: shop, name: settings}
  data: {a: b}
- apiVersion: v1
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
