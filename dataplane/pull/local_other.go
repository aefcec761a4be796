//go:build !linux

package pull

func isLocal(int) bool { return false }
