package auth

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/deltagate/deltagate/dataplane/disk"
)

// AdminTokenFile is the token's name within the store's directory.
const AdminTokenFile = "admin-token"

// AdminToken returns the token that is kept in dir, making one if there is none.
func AdminToken(dir *disk.Dir) (string, error) {
	data, err := dir.Root().ReadFile(AdminTokenFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("read the admin token: %w", err)
	}
	if token := strings.TrimSpace(string(data)); token != "" {
		return token, nil
	}
	token := rand.Text()
	if err := dir.WriteFile(AdminTokenFile, []byte(token+"\n")); err != nil {
		return "", fmt.Errorf("write the admin token: %w", err)
	}
	return token, nil
}
