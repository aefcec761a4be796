package disk

import "unsafe"

// DirectAlignment suits direct writes on disks with sectors of up to 4 KiB.
const DirectAlignment = 4096

// AlignedBuffer returns an empty buffer of the given capacity for direct writes.
func AlignedBuffer(capacity int) []byte {
	buffer := make([]byte, capacity+DirectAlignment)
	skip := int(-uintptr(unsafe.Pointer(&buffer[0])) % DirectAlignment)
	return buffer[skip : skip : skip+capacity]
}
