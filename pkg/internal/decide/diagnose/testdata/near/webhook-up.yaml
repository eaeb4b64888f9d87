# Renewals have stopped, but the webhook has a backend.
# want: error no-leader shop/cart-lock
# want: info webhook-in-path shop/cart-lock
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart-lock, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cart-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:00:00.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  uid: uid-cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
- name: guard.example.com
  clientConfig: {service: {namespace: policy, name: guard}}
  rules: [{operations: [CREATE, UPDATE], apiGroups: [coordination.k8s.io], apiVersions: ["*"], resources: [leases]}]
  failurePolicy: Fail
  timeoutSeconds: 10
---
apiVersion: v1
kind: Endpoints
metadata: {namespace: policy, name: guard}
subsets: [{addresses: [{ip: "192.0.2.7", targetRef: {kind: Pod, name: guard-5b8c7d9f4-h2wxz}}]}]
---
apiVersion: v1
kind: Pod
metadata:
  namespace: policy
  name: guard-5b8c7d9f4-h2wxz
  uid: uid-guard-5b8c7d9f4-h2wxz
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "5b8c7d9f4"}
  ownerReferences: [{kind: ReplicaSet, name: guard-5b8c7d9f4, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "guard:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
