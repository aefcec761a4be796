package pull

import "golang.org/x/sys/unix"

// isLocal reports whether this machine's clock stamps the files in a directory.
func isLocal(dir int) bool {
	const zfs = 0x2fc12fc1
	var volume unix.Statfs_t
	if unix.Fstatfs(dir, &volume) != nil {
		return false
	}
	switch uint32(volume.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}
