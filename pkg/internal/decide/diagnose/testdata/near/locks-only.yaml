# An expired lock says nothing without pods.
# want: info vacant-lock shop/cart-lock
# quiet: no-leader
# quiet: abandoned-lock
# unchecked: no-leader
# unchecked: abandoned-lock
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart-lock, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cart-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:00:00.000000Z"
  leaseTransitions: 1
