apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
images:
  - name: kubectl-leader
    # Put your copy of the image here: see docs/install.md. This name never resolves.
    newName: registry.invalid/kubectl-leader
