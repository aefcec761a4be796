package objects

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

const (
	// StoreKey is the StoreRecord's key for the name of the store.
	StoreKey = "store"
	// ClaimKey is its key for the claim of an embedded one.
	ClaimKey = "claim"

	// drainSeconds is how long a pod goes on taking requests after it has left the
	// Service, because proxies and nodes learn of that late.
	drainSeconds = 10
)

// Shared reports whether the spec asks for PostgreSQL and S3.
func (p DataPlane) Shared() bool { return p.spec.ObjectStore != nil }

// Store names the store that the spec asks for. The database is no part of the name:
// its URL is secret, and a pod refuses a database that does not belong to the bucket.
func (p DataPlane) Store() string {
	if !p.Shared() {
		return v1alpha1.StoreEmbedded
	}
	name := strings.TrimRight(p.spec.ObjectStore.URL, "/")
	if endpoint := p.spec.ObjectStore.Endpoint; endpoint != "" {
		name += "?endpoint=" + strings.TrimRight(endpoint, "/")
	}
	return name
}

// StoreRecord says where the files are. It outlives the DataPlane, as they do.
func (p DataPlane) StoreRecord() *corev1.Secret {
	record := &corev1.Secret{ObjectMeta: p.lasting("deltagate-store"), Data: map[string][]byte{StoreKey: []byte(p.Store())}}
	if !p.Shared() {
		record.Data[ClaimKey] = []byte(p.ClaimName())
	}
	return record
}

// DisruptionBudget counts the pods that may go rather than those that must stay, so a lone pod never blocks a drain.
func (p DataPlane) DisruptionBudget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: p.owned(p.Name),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   &metav1.LabelSelector{MatchLabels: p.Selector()},
			MaxUnavailable:             new(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}

// SecretVariable is a variable of the pods whose value is in a Secret.
type SecretVariable struct {
	Name     string
	From     v1alpha1.SecretKeyReference
	Optional bool
}

// Credentials lists what the pods need to enter a shared store.
func (p DataPlane) Credentials() []SecretVariable {
	database := p.spec.Database
	variables := []SecretVariable{{Name: "DELTAGATE_DATABASE_URL", From: v1alpha1.SecretKeyReference{Name: database.SecretName, Key: database.Key}}}
	if secret := p.spec.ObjectStore.SecretName; secret != "" {
		for _, key := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
			variables = append(variables, SecretVariable{key, v1alpha1.SecretKeyReference{Name: secret, Key: key}, key == "AWS_SESSION_TOKEN"})
		}
	}
	return variables
}

func (v SecretVariable) env() corev1.EnvVar {
	return corev1.EnvVar{Name: v.Name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
		LocalObjectReference: corev1.LocalObjectReference{Name: v.From.Name}, Key: v.From.Key, Optional: &v.Optional,
	}}}
}

// connect uses variables, which also serve "kubectl exec ... deltagate verify".
func (p DataPlane) connect(d *appsv1.Deployment, credentialsHash string) {
	container, bucket := &d.Spec.Template.Spec.Containers[0], p.spec.ObjectStore
	set := func(name, value string) {
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
	}
	set("DELTAGATE_OBJECT_STORE_URL", p.Store())
	// Workload identity does without the metadata service, which would lend the node's role to a pod that lacks its own.
	set("AWS_EC2_METADATA_DISABLED", "true")
	if bucket.Region != "" {
		set("AWS_REGION", bucket.Region)
	}
	if ca := bucket.CASecretRef; ca != nil {
		set("AWS_CA_BUNDLE", mountCA(d, "object-store-ca", *ca))
	}
	if ca := p.spec.Database.CASecretRef; ca != nil {
		set("PGSSLROOTCERT", mountCA(d, "database-ca", *ca))
		set("PGSSLMODE", "verify-full")
	}
	for _, variable := range p.Credentials() {
		container.Env = append(container.Env, variable.env())
	}
	d.Spec.Template.Annotations["deltagate.io/credentials-hash"] = credentialsHash
	// Parts of large uploads wait here.
	mount(d, "data", dataDir, emptyDir())
}

// rollWithoutGaps starts each new pod before an old one leaves.
func rollWithoutGaps(d *appsv1.Deployment) {
	d.Spec.Strategy = appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromString("25%")), MaxUnavailable: new(intstr.FromInt32(0))},
	}
	pod := &d.Spec.Template.Spec
	pod.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: drainSeconds}}}
	pod.TerminationGracePeriodSeconds = new(int64(drainSeconds + graceSeconds))
}

// spread only prefers, so that a small cluster still runs every pod. Zones are an
// anti-affinity: a second constraint would void the first on nodes that have no zone.
func spread(d *appsv1.Deployment) {
	pod := &d.Spec.Template.Spec
	pod.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		TopologyKey: corev1.LabelHostname, MaxSkew: 1, WhenUnsatisfiable: corev1.ScheduleAnyway,
		LabelSelector: d.Spec.Selector, MatchLabelKeys: []string{appsv1.DefaultDeploymentUniqueLabelKey},
	}}
	pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
			Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: corev1.LabelTopologyZone, LabelSelector: d.Spec.Selector},
		}},
	}}
}
