package controllers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle/manifest"
	"github.com/deltagate/deltagate/controllers/objects"
)

// place is where files are: a store's name, and its claim if it is embedded. The zero value is nowhere yet.
type place struct{ store, claim string }

func placeIn(record *corev1.Secret) place {
	return place{string(record.Data[objects.StoreKey]), string(record.Data[objects.ClaimKey])}
}

// planeStore is the state of a data plane's store.
type planeStore struct {
	storage
	inUse           place
	credentialsHash string
}

// store makes nothing for a store that it refuses, not even a claim.
func (p *pass) store(ctx context.Context, o owner, build objects.DataPlane) (s planeStore) {
	if s.inUse, s.unusable = p.placeInUse(ctx, o, build); s.unusable.ok() {
		s.unusable = p.checkChange(ctx, s.inUse, build.Store())
	}
	switch {
	case !s.unusable.ok():
	case build.Shared():
		s.credentialsHash, s.unusable = p.checkCredentials(build)
	default:
		s.storage = p.storage(ctx, o)
	}
	return s
}

// placeInUse asks the API server, since a cache that lags could let a change pass for none.
func (p *pass) placeInUse(ctx context.Context, o owner, build objects.DataPlane) (place, verdict) {
	status, wish, record := p.resources.DataPlane.Status, build.StoreRecord(), &corev1.Secret{}
	reported := place{status.Store, status.PersistentVolumeClaim}
	switch err := p.live.Get(ctx, client.ObjectKeyFromObject(wish), record); {
	case client.IgnoreNotFound(err) != nil:
		return reported, p.failed("read", wish, err)
	case err == nil && !o.Made(record):
		return reported, notOwned(wish)
	case placeIn(record).store != "":
		return placeIn(record), verdict{}
	case reported.store != "":
		return reported, verdict{}
	}
	// A claim may have come without the record, as from a restored snapshot.
	if found, v := p.hasClaim(ctx, o.ClaimName()); !found {
		return place{}, v
	}
	return place{v1alpha1.StoreEmbedded, o.ClaimName()}, verdict{}
}

func (p *pass) hasClaim(ctx context.Context, name string) (bool, verdict) {
	_, found, v := find(ctx, p, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace, Name: name}})
	return found, v
}

// checkChange refuses to leave files behind unless the spec acknowledges the very store that it moves to.
func (p *pass) checkChange(ctx context.Context, from place, to string) verdict {
	acknowledged := p.resources.DataPlane.Spec.AcknowledgeStore
	if from.store == "" || from.store == to || acknowledged == to {
		return verdict{}
	}
	where, remedy := from.store, "copy the files to the new store"
	if from.store == v1alpha1.StoreEmbedded {
		// An acknowledgement that outlived this change could cover the way back.
		if found, v := p.hasClaim(ctx, from.claim); !v.ok() || !found && acknowledged == "" {
			return v
		}
		where, remedy = "PersistentVolumeClaim/"+from.claim, `set replicas to 0 and run "deltagate migrate" as a Job`
	}
	return trouble(v1alpha1.ReasonStoreChangeRefused, "the pods are left as they are, since this change of store would strand the files in %s. "+
		"Undo it, or %s; when the files are there, or to do without them, set acknowledgeStore to %q", where, remedy, to)
}

// checkCredentials keeps running pods from being replaced by ones that could not start.
// Its hash covers all that a pod reads from Secrets only once.
func (p *pass) checkCredentials(build objects.DataPlane) (string, verdict) {
	hash := sha256.New()
	add := func(ref v1alpha1.SecretKeyReference) {
		// The UID is a salt: whoever may read only pods cannot try passwords against the hash.
		secret := p.secrets[ref.Name]
		fmt.Fprintf(hash, "%s %q\n", secret.UID, secret.Data[ref.Key])
	}
	for _, variable := range build.Credentials() {
		ref := variable.From
		data, v := p.secret(ref.Name)
		v = cmp.Or(v, checkUnmarked(ref.Name, ref.Key, data))
		switch value := string(data[ref.Key]); {
		case !v.ok():
			return "", v
		case value == "" && !variable.Optional:
			return "", emptyKey(ref.Name, ref.Key)
		case value != strings.TrimSpace(value):
			return "", trouble(manifest.ReasonSecretInvalid, "key %q of Secret/%s begins or ends with a space or a line break; remove it", ref.Key, ref.Name)
		}
		add(ref)
	}
	spec := p.resources.DataPlane.Spec
	if ca := spec.Database.CASecretRef; ca != nil {
		data, _ := p.secret(ca.Name) // checkCA tells of a missing one
		if v := checkUnmarked(ca.Name, ca.Key, data); !v.ok() {
			return "", v
		}
	}
	for _, ca := range []*v1alpha1.SecretKeyReference{spec.Database.CASecretRef, spec.ObjectStore.CASecretRef} {
		if v := p.checkCA(ca); !v.ok() {
			return "", v
		}
		if ca != nil {
			add(*ca)
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), verdict{}
}

// record comes before any pod that could put a file into the store.
func (p *pass) record(ctx context.Context, o owner, build objects.DataPlane, s *planeStore) verdict {
	wish := build.StoreRecord()
	if _, v := apply(ctx, p, o, wish); !v.ok() {
		return v
	}
	if s.inUse.store != "" && s.inUse.store != build.Store() {
		p.note(o, wish, "StoreChanged", "changed the store from %s to %s", s.inUse.store, build.Store())
	}
	s.inUse = placeIn(wish)
	return verdict{}
}

// checkUnmarked is for a value that a library reads as it is. Behind a byte order mark, the first of several certificates would be passed over.
func checkUnmarked(name, key string, data map[string][]byte) verdict {
	if manifest.SecretText(data[key]) != string(data[key]) {
		return trouble(manifest.ReasonSecretInvalid, "key %q of Secret/%s begins with a byte order mark; save it as UTF-8 without one", key, name)
	}
	return verdict{}
}
