package reloader

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// source is a ConfigMap or Secret in a workload's namespace, as KIND/NAME.
type source string

const (
	configMapPrefix = "configmap/"
	secretPrefix    = "secret/"
)

func (s source) name() string {
	_, name, _ := strings.Cut(string(s), "/")
	return name
}

// sourcesOf returns what a pod reads through env, envFrom and volumes, sorted.
func sourcesOf(pod *corev1.PodSpec) []source {
	return slices.Sorted(maps.Keys(referencesOf(pod)))
}

// referencesOf tells, for each source of a pod, whether it is needed to start.
func referencesOf(pod *corev1.PodSpec) map[source]bool {
	required := map[source]bool{}
	add := func(s source, optional *bool) { required[s] = required[s] || optional == nil || !*optional }
	configMap := func(name string, optional *bool) { add(source(configMapPrefix+name), optional) }
	secret := func(name string, optional *bool) { add(source(secretPrefix+name), optional) }

	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, env := range container.Env {
			switch from := env.ValueFrom; {
			case from == nil:
			case from.ConfigMapKeyRef != nil:
				configMap(from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional)
			case from.SecretKeyRef != nil:
				secret(from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
			}
		}
		for _, from := range container.EnvFrom {
			switch {
			case from.ConfigMapRef != nil:
				configMap(from.ConfigMapRef.Name, from.ConfigMapRef.Optional)
			case from.SecretRef != nil:
				secret(from.SecretRef.Name, from.SecretRef.Optional)
			}
		}
	}
	for _, volume := range pod.Volumes {
		switch {
		case volume.ConfigMap != nil:
			configMap(volume.ConfigMap.Name, volume.ConfigMap.Optional)
		case volume.Secret != nil:
			secret(volume.Secret.SecretName, volume.Secret.Optional)
		case volume.Projected != nil:
			for _, from := range volume.Projected.Sources {
				switch {
				case from.ConfigMap != nil:
					configMap(from.ConfigMap.Name, from.ConfigMap.Optional)
				case from.Secret != nil:
					secret(from.Secret.Name, from.Secret.Optional)
				}
			}
		}
	}
	return required
}

// digest stands for the content of a source.
type digest string

// absent is the digest of a source that does not exist.
const absent digest = "absent"

func configMapDigest(cm *corev1.ConfigMap) digest {
	data := make(map[string][]byte, len(cm.Data)+len(cm.BinaryData))
	maps.Copy(data, cm.BinaryData)
	for key, value := range cm.Data {
		data[key] = []byte(value)
	}
	return digestOf(cm.Name, data)
}

func secretDigest(secret *corev1.Secret) digest { return digestOf(secret.Name, secret.Data) }

// digestOf leaves out UID, labels and the like: no pod can tell that they changed.
func digestOf(name string, data map[string][]byte) digest {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", name)
	for _, key := range slices.Sorted(maps.Keys(data)) {
		fmt.Fprintf(hash, "%q%d:%s", key, len(data[key]), data[key])
	}
	return digest(hex.EncodeToString(hash.Sum(nil)[:16]))
}
