package deltafile

import (
	"maps"
	"slices"
)

// CheckAnnotations refuses more annotations than one file may have.
func CheckAnnotations(annotations map[string]string) error {
	if len(annotations) > MaxAnnotations {
		return TooLarge.Errorf("the file would have %d annotations; the limit is 1,000", len(annotations))
	}
	if size := TextBytes(annotations); size > MaxMetadataBytes {
		return TooLarge.Errorf("the file's annotations would have %d bytes; the limit is 1 MiB", size)
	}
	return nil
}

// Annotate returns current with additions. Without overwrite a key keeps its
// value, and is listed in kept if that differs from the new one.
func Annotate(current Pairs, additions map[string]string, overwrite bool) (merged Pairs, kept []string, err error) {
	annotations := current.Map()
	for _, key := range slices.Sorted(maps.Keys(additions)) {
		if value, exists := annotations[key]; !exists || overwrite {
			annotations[key] = additions[key]
		} else if value != additions[key] {
			kept = append(kept, key)
		}
	}
	return NewPairs(annotations), kept, CheckAnnotations(annotations)
}
