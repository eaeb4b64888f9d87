apiVersion: apps/v1
kind: Deployment
metadata:
  name: leader-auto-release
  namespace: leader-auto-release
spec:
  # Two, so that one is left when a drain ends the other. They need no election.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: leader-auto-release
  template:
    metadata:
      labels:
        app.kubernetes.io/name: leader-auto-release
    spec:
      serviceAccountName: leader-auto-release
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: leader-auto-release
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: auto-release
          # kustomization.yaml names the image.
          image: kubectl-leader
          args: [auto-release, --all-namespaces, "--listen=:9878"]
          ports:
            - name: metrics
              containerPort: 9878
          # /healthz fails while it cannot see, which a restart would not mend.
          readinessProbe:
            httpGet:
              path: /healthz
              port: metrics
          livenessProbe:
            tcpSocket:
              port: metrics
          resources:
            requests:
              cpu: 20m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
