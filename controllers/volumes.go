package controllers

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle/manifest"
	"github.com/deltagate/deltagate/controllers/objects"
)

// pullVolumes are the DataPlane's volumes that may be mounted, and why some other may not.
// That one is left out, because a pod that waits for a claim takes no files at all.
type pullVolumes struct {
	usable  []v1alpha1.Volume
	refused verdict
}

func (p *pass) pullVolumes(ctx context.Context) (volumes pullVolumes) {
	plane := p.resources.DataPlane
	if plane == nil {
		return volumes
	}
	for _, volume := range plane.Spec.Volumes {
		claim, v := p.existingClaim(ctx, volume.ClaimName)
		if v = cmp.Or(p.checkNotStore(volume.ClaimName), v); v.ok() && claim.DeletionTimestamp != nil {
			v = trouble(v1alpha1.ReasonClaimTerminating, "%s has been deleted", idOf(claim))
		}
		if v.ok() {
			volumes.usable = append(volumes.usable, volume)
		} else {
			volumes.refused = cmp.Or(volumes.refused, trouble(v.reason, "the volume %q is not mounted: %s", volume.Name, v.message))
		}
	}
	return volumes
}

// checkNotStore refuses each claim that holds, held or will hold the embedded store.
func (p *pass) checkNotStore(claim string) verdict {
	if plane := p.resources.DataPlane; plane != nil {
		if build := objects.ForDataPlane(plane); slices.Contains([]string{build.Name, build.ClaimName(), plane.Status.PersistentVolumeClaim}, claim) {
			return trouble(v1alpha1.ReasonClaimIsStore, "PersistentVolumeClaim/%s is the store's own", claim)
		}
	}
	return verdict{}
}

func (p *pass) cluster(volumes pullVolumes) *manifest.Cluster {
	cluster := &manifest.Cluster{Volumes: map[string]manifest.Mount{}}
	if plane := p.resources.DataPlane; plane != nil {
		cluster.Replicas = *plane.Spec.Replicas
	}
	for _, volume := range volumes.usable {
		cluster.Volumes[string(volume.Name)] = manifest.Mount{Path: objects.VolumePath(volume), ReadOnly: *volume.ReadOnly}
	}
	return cluster
}
