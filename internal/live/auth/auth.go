// Package auth keeps the tokens with which others may use the API over TCP.
// The store holds only a hash of each secret.
package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Role is what a token allows.
type Role string

// The roles.
const (
	View  Role = "view"
	Admin Role = "admin"
)

// Token is a named right to use the API over TCP.
type Token struct {
	Name    string
	Role    Role
	Created model.Time
	Valid   context.Context // ends when the token is revoked

	invalidate context.CancelFunc
}

// secretPrefix lets people and scanners tell a leaked token for what it is.
const secretPrefix = "duly_"

const longestName = 64

var namePattern = regexp.MustCompile(`^[[:alnum:]][[:alnum:]._@-]*$`)

// hash is the SHA-256 of a secret. A secret has 128 random bits, so a slow hash would add nothing.
type hash [sha256.Size]byte

// Tokens holds the committed tokens in memory, so that a stranger's request
// never reaches the loop or the store.
type Tokens struct {
	loop   loop.Loop
	mu     sync.Mutex
	byHash map[hash]Token
}

// Load reads the tokens from the store.
func Load(ctx context.Context, l loop.Loop, db *store.Store) (*Tokens, error) {
	stored, err := db.Tokens(ctx)
	if err != nil {
		return nil, err
	}
	t := &Tokens{loop: l, byHash: map[hash]Token{}}
	for _, token := range stored {
		t.insert(token)
	}
	return t, nil
}

// Authenticate returns the token that has a secret, if there is one.
func (t *Tokens) Authenticate(secret string) (Token, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	token, known := t.byHash[sha256.Sum256([]byte(secret))]
	return token, known
}

// List returns the tokens in order of name.
func (t *Tokens) List() []Token {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.SortedFunc(maps.Values(t.byHash), func(a, b Token) int { return cmp.Compare(a.Name, b.Name) })
}

// Add makes a token, and returns its secret, which cannot be had again.
func (t *Tokens) Add(ctx context.Context, name string, role Role) (token Token, secret string, err error) {
	if len(name) > longestName || !namePattern.MatchString(name) {
		return Token{}, "", refusal.BadInput("%.80q cannot name a token; use up to %d of A-Z a-z 0-9 . _ @ -, and start with a letter or digit", name, longestName)
	}
	secret = secretPrefix + rand.Text()
	sum := sha256.Sum256([]byte(secret))
	err = t.loop.Do(ctx, loop.Request{Mode: loop.Alone, Decide: func() error {
		if _, _, taken := t.find(name); taken {
			return refusal.Conflict("there is a token %s already; choose another name, or revoke it with `duly token rm %[1]s`", name)
		}
		stored := store.Token{Name: name, Role: string(role), Hash: sum[:], Created: t.loop.Now()}
		batch := t.loop.Batch()
		batch.Tokens = append(batch.Tokens, store.TokenChange{Token: stored})
		t.loop.AfterCommit(func() { token = t.insert(stored) })
		return nil
	}})
	return token, secret, err
}

// Revoke has the coming commit remove a token for good, and then ends its Valid.
// It runs on the loop, in a request that is loop.Alone, so that the caller can
// put all that depends on the token into the same commit.
func (t *Tokens) Revoke(name string) (Token, error) {
	sum, token, known := t.find(name)
	if !known {
		return Token{}, refusal.NotFound("there is no token %.80q; `duly token ls` lists them", name)
	}
	batch := t.loop.Batch()
	batch.Tokens = append(batch.Tokens, store.TokenChange{Token: store.Token{Name: name, Hash: sum[:]}, Revoked: true})
	t.loop.AfterCommit(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.byHash, sum)
		token.invalidate()
	})
	return token, nil
}

// Check refuses a token that has been revoked, which may happen while its
// request is on the way. An empty name stands for the daemon's owner.
func (t *Tokens) Check(name string) error {
	if _, _, known := t.find(name); name != "" && !known {
		return refusal.Conflict("token %s has been revoked; the daemon's owner makes another with `duly token add`", name)
	}
	return nil
}

func (t *Tokens) insert(stored store.Token) Token {
	token := Token{Name: stored.Name, Role: Role(stored.Role), Created: stored.Created}
	token.Valid, token.invalidate = context.WithCancel(context.Background())
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byHash[hash(stored.Hash)] = token
	return token
}

func (t *Tokens) find(name string) (hash, Token, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for sum, token := range t.byHash {
		if token.Name == name {
			return sum, token, true
		}
	}
	return hash{}, Token{}, false
}
