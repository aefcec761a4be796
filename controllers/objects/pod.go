package objects

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

// graceSeconds is how long the uploads in flight may take once a pod has to stop.
const graceSeconds = 60

// deployment has one pod, which passes Pod Security "restricted" and holds no API token.
func (o Owner) deployment(runtime Runtime, settings v1alpha1.PodSettings, container corev1.Container) *appsv1.Deployment {
	container.Name = o.component
	container.Image, container.ImagePullPolicy = runtime.Image, runtime.PullPolicy
	container.Resources = requirements(settings.Resources)
	container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	container.SecurityContext = &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
	pod := corev1.PodSpec{
		Containers:                   []corev1.Container{container},
		AutomountServiceAccountToken: new(false),
		// The Service "deltagate" would set DELTAGATE_* variables, which are read as flags.
		EnableServiceLinks:            new(false),
		TerminationGracePeriodSeconds: new(int64(graceSeconds)),
		NodeSelector:                  settings.NodeSelector,
		Tolerations:                   settings.Tolerations,
		PriorityClassName:             settings.PriorityClassName,
		// The user is the image's, or the one that the platform assigns.
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			FSGroup:        runtime.FSGroup,
			// Otherwise each start would walk every file.
			FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
		},
	}
	for _, name := range runtime.PullSecrets {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	return &appsv1.Deployment{
		ObjectMeta: o.owned(o.Name),
		Spec: appsv1.DeploymentSpec{
			Replicas:             new(int32(1)),
			RevisionHistoryLimit: new(int32(2)),
			Selector:             &metav1.LabelSelector{MatchLabels: o.Selector()},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: merged(settings.Labels, o.labels()), Annotations: merged(settings.Annotations, nil)},
				Spec:       pod,
			},
		},
	}
}

// mountClaim ties a Deployment to a storage node, and to one pod at a time, since a pod locks its directory.
func (o Owner) mountClaim(d *appsv1.Deployment, path string) {
	d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	pod := &d.Spec.Template.Spec
	// Recreate orders only rollouts: a deleted pod is replaced while it still runs.
	pod.Containers[0].Args = append(pod.Containers[0].Args, fmt.Sprintf("--lock-wait=%ds", 2*graceSeconds))
	pod.NodeSelector = merged(pod.NodeSelector, map[string]string{v1alpha1.LabelStorageNode: "true"})
	mount(d, "data", path, claimVolume(o.ClaimName(), false))
}

func mount(d *appsv1.Deployment, name, path string, source corev1.VolumeSource) {
	pod := &d.Spec.Template.Spec
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	readOnly := source.Secret != nil || source.PersistentVolumeClaim != nil && source.PersistentVolumeClaim.ReadOnly
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: readOnly})
}

func claimVolume(name string, readOnly bool) corev1.VolumeSource {
	return corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name, ReadOnly: readOnly}}
}

func emptyDir() corev1.VolumeSource {
	return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
}

func secretVolume(name string, items ...corev1.KeyToPath) corev1.VolumeSource {
	return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name, Items: items}}
}

func requirements(resources v1alpha1.Resources) corev1.ResourceRequirements {
	if resources == (v1alpha1.Resources{}) {
		resources.Requests = v1alpha1.Amounts{CPU: new(resource.MustParse("100m")), Memory: new(resource.MustParse("256Mi"))}
	}
	return corev1.ResourceRequirements{Requests: resourceList(resources.Requests), Limits: resourceList(resources.Limits)}
}

func resourceList(amounts v1alpha1.Amounts) corev1.ResourceList {
	list := corev1.ResourceList{}
	if amounts.CPU != nil {
		list[corev1.ResourceCPU] = *amounts.CPU
	}
	if amounts.Memory != nil {
		list[corev1.ResourceMemory] = *amounts.Memory
	}
	return list
}

// withProbes is slow to give up: with one pod, a restart or a lost endpoint helps no sender.
func withProbes(container corev1.Container, scheme corev1.URIScheme, port int32, live, ready string) corev1.Container {
	probe := func(path string, period, failures int32) *corev1.Probe {
		return &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Scheme: scheme, Port: intstr.FromInt32(port), Path: path}},
			PeriodSeconds: period, TimeoutSeconds: 5, FailureThreshold: failures,
		}
	}
	// A start may have to migrate a catalog or replay a journal.
	container.StartupProbe = probe(live, 1, 1800)
	container.LivenessProbe = probe(live, 10, 6)
	container.ReadinessProbe = probe(ready, 5, 3)
	return container
}

func servicePort(name string, port, target int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Port: port, TargetPort: intstr.FromInt32(target)}
}
