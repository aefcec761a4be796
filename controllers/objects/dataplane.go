package objects

import (
	"cmp"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

const (
	// BundleSecretName names the Secret that holds the compiled bundle.
	BundleSecretName = "deltagate-bundle"
	// BundleKey is its key, and the name of the mounted file.
	BundleKey = "bundle.json"
	// MetricsPort also tells which bundle a pod runs, and how its files flow.
	MetricsPort = 9090

	apiPort   = 8080
	dataDir   = "/data"
	bundleDir = "/etc/deltagate/bundle"
	tlsDir    = "/etc/deltagate/tls"
)

// DataPlane builds the objects of a DataPlane.
type DataPlane struct {
	Owner
	spec v1alpha1.DataPlaneSpec
}

// ForDataPlane takes a resource whose defaults are filled in.
func ForDataPlane(plane *v1alpha1.DataPlane) DataPlane {
	return DataPlane{
		Owner{kind: v1alpha1.KindDataPlane, component: "data-plane", resource: plane, Name: "deltagate", Storage: plane.Spec.Storage},
		plane.Spec,
	}
}

// endpoint returns the scheme, which also names the ports, and the Service's port.
func (p DataPlane) endpoint() (scheme string, port int32) {
	if p.spec.TLS != nil {
		return "https", 443
	}
	return "http", 80
}

// URL is where senders post files.
func (p DataPlane) URL() string {
	scheme, _ := p.endpoint()
	base := cmp.Or(p.spec.ExternalURL, fmt.Sprintf("%s://%s.%s.svc", scheme, p.Name, p.resource.GetNamespace()))
	return strings.TrimRight(base, "/") + "/api/v2/deltafile/ingress"
}

// Service offers the API and the metrics.
func (p DataPlane) Service() *corev1.Service {
	scheme, port := p.endpoint()
	api := servicePort(scheme, port, apiPort)
	api.AppProtocol = &scheme
	return p.service(p.Name, api, servicePort("metrics", MetricsPort, MetricsPort))
}

// AdminSecret has no token yet. It outlives the DataPlane, as the files that it opens do.
func (p DataPlane) AdminSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: p.lasting("deltagate-admin")}
}

// StatusSecret is for the token with which the operator reads backlogs. It has none yet.
func (p DataPlane) StatusSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: p.owned("deltagate-status")}
}

// VolumePath is named for the claim, so that a pod that still has another claim under the volume's name pulls nothing from it.
func VolumePath(volume v1alpha1.Volume) string { return "/volumes/" + volume.ClaimName }

// BundleSecret holds an encoded bundle.
func (p DataPlane) BundleSecret(file []byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: p.owned(BundleSecretName), Data: map[string][]byte{BundleKey: file}}
}

// Deployment depends on nothing that is in the bundle, so that no change to that restarts a pod.
// It has new pods for a new credentialsHash, since a pod reads a shared store's Secrets only once.
func (p DataPlane) Deployment(runtime Runtime, credentialsHash string, volumes []v1alpha1.Volume) *appsv1.Deployment {
	scheme, _ := p.endpoint()
	d := p.deployment(runtime, p.spec.Pod, withProbes(corev1.Container{
		Args: []string{
			"serve", fmt.Sprintf("--listen=:%d", apiPort), "--sink-listen=off", fmt.Sprintf("--metrics-listen=:%d", MetricsPort),
			"--bundle=" + bundleDir + "/" + BundleKey, "--auth=" + p.spec.Auth, "--log-format=json",
		},
		// As a variable, it also serves "kubectl exec ... deltagate backup".
		Env:   []corev1.EnvVar{{Name: "DELTAGATE_DATA_DIR", Value: dataDir}},
		Ports: []corev1.ContainerPort{{Name: scheme, ContainerPort: apiPort}, {Name: "metrics", ContainerPort: MetricsPort}},
	}, corev1.URIScheme(strings.ToUpper(scheme)), apiPort, "/healthz", "/readyz"))
	d.Spec.Replicas = new(*p.spec.Replicas)
	// Left out, an earlier name would come back from its deprecated twin, serviceAccount.
	account := &d.Spec.Template.Spec.ServiceAccountName
	*account = "default"
	if p.Shared() {
		*account = cmp.Or(p.spec.ObjectStore.ServiceAccountName, *account)
		p.connect(d, credentialsHash)
		rollWithoutGaps(d)
		spread(d)
	} else {
		p.mountClaim(d, dataDir)
	}
	mount(d, "bundle", bundleDir, secretVolume(BundleSecretName))
	// SQLite sorts large results in temporary files.
	mount(d, "tmp", "/tmp", emptyDir())
	for i, volume := range volumes {
		mount(d, fmt.Sprint("pull-", i), VolumePath(volume), claimVolume(volume.ClaimName, *volume.ReadOnly))
	}
	if p.spec.TLS != nil {
		mountTLS(d, *p.spec.TLS)
	}
	return d
}

func mountTLS(d *appsv1.Deployment, tls v1alpha1.ServerTLS) {
	args := &d.Spec.Template.Spec.Containers[0].Args
	mount(d, "tls", tlsDir, secretVolume(tls.SecretName))
	*args = append(*args, "--tls-cert="+tlsDir+"/"+corev1.TLSCertKey, "--tls-key="+tlsDir+"/"+corev1.TLSPrivateKeyKey)
	if ca := tls.ClientCASecretRef; ca != nil {
		*args = append(*args, "--tls-client-ca="+mountCA(d, "client-ca", *ca))
	}
}

// mountCA returns the file's path. It mounts one key, since a CA's Secret may hold its private key too.
func mountCA(d *appsv1.Deployment, name string, ca v1alpha1.SecretKeyReference) string {
	dir := "/etc/deltagate/" + name
	mount(d, name, dir, secretVolume(ca.Name, corev1.KeyToPath{Key: ca.Key, Path: "ca.crt"}))
	return dir + "/ca.crt"
}
