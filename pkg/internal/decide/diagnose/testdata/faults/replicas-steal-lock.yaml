# Replicas take the lock from each other every few seconds (istio/istio#47792).
# want: warning flapping istio-system/istio-gateway-deployment-default
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: istio-system, name: istio-gateway-deployment-default, creationTimestamp: "2026-03-09T21:00:00Z"}
spec:
  holderIdentity: istiod-7f6c8b5d9-k4mnp
  leaseDurationSeconds: 30
  acquireTime: "2026-03-10T11:59:56.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 7261
---
apiVersion: v1
kind: Pod
metadata:
  namespace: istio-system
  name: istiod-7f6c8b5d9-k4mnp
  uid: uid-istiod-7f6c8b5d9-k4mnp
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "7f6c8b5d9"}
  ownerReferences: [{kind: ReplicaSet, name: istiod-7f6c8b5d9, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "istiod:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
