# The rights were withdrawn a moment ago, and a replica has started since. The election had a leader.
# want: warning requests-failing shop/cart forbidden
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart, creationTimestamp: "2026-02-08T12:00:00Z"}
spec: {holderIdentity: cart-6d5f8b9c7-x2k7q, leaseDurationSeconds: 15, acquireTime: "2026-03-10T09:00:00.000000Z", renewTime: "2026-03-10T11:59:48.000000Z"}
---
E0310 11:59:52.000000       1 leaderelection.go:332] attempting to acquire leader lease shop/cart...
E0310 11:59:52.000000       1 leaderelection.go:332] error retrieving resource lock shop/cart: leases.coordination.k8s.io "cart" is forbidden: User "system:serviceaccount:shop:cart" cannot get resource "leases"
E0310 11:59:55.000000       1 leaderelection.go:332] error retrieving resource lock shop/cart: leases.coordination.k8s.io "cart" is forbidden: User "system:serviceaccount:shop:cart" cannot get resource "leases"
E0310 11:59:58.000000       1 leaderelection.go:332] error retrieving resource lock shop/cart: leases.coordination.k8s.io "cart" is forbidden: User "system:serviceaccount:shop:cart" cannot get resource "leases"
