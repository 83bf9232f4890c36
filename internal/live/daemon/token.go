package daemon

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"regexp"
	"slices"
	"sync"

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

// Allows reports whether r may do what needs another role.
func (r Role) Allows(needed Role) bool { return r == Admin || r == needed }

// Token is a named right to use the API over TCP.
type Token struct {
	Name    string
	Role    Role
	Created model.Time
	Valid   context.Context // ends when the token is revoked
}

// secretPrefix lets people and scanners tell a leaked token for what it is.
const secretPrefix = "duly_"

const longestTokenName = 64

var tokenName = regexp.MustCompile(`^[[:alnum:]][[:alnum:]._@-]*$`)

// digest stands in for a secret. That has 128 random bits, so a slow hash would add nothing.
type digest [sha256.Size]byte

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

// keyring holds the committed tokens, so that a stranger's request never reaches the loop or the store.
type keyring struct {
	mu   sync.Mutex
	keys map[digest]key
}

type key struct {
	Token
	revoke context.CancelFunc
}

func (k *keyring) apply(changes ...store.TokenChange) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, change := range changes {
		hash := digest(change.Hash)
		if change.Revoked {
			k.keys[hash].revoke()
			delete(k.keys, hash)
			continue
		}
		valid, revoke := context.WithCancel(context.Background())
		k.keys[hash] = key{Token{Name: change.Name, Role: Role(change.Role), Created: change.Created, Valid: valid}, revoke}
	}
}

func (d *Daemon) recallTokens(ctx context.Context) error {
	d.keyring.keys = map[digest]key{}
	tokens, err := d.store.Tokens(ctx)
	for _, token := range tokens {
		d.keyring.apply(store.TokenChange{Token: token})
	}
	return err
}

// Authenticate returns the token that has a secret, if there is one.
func (d *Daemon) Authenticate(secret string) (Token, bool) {
	d.keyring.mu.Lock()
	defer d.keyring.mu.Unlock()
	key, known := d.keyring.keys[digestOf(secret)]
	return key.Token, known
}

// Tokens lists the tokens by name.
func (d *Daemon) Tokens() (tokens []Token) {
	d.keyring.mu.Lock()
	defer d.keyring.mu.Unlock()
	for _, key := range d.keyring.keys {
		tokens = append(tokens, key.Token)
	}
	slices.SortFunc(tokens, func(a, b Token) int { return cmp.Compare(a.Name, b.Name) })
	return tokens
}

// AddToken makes a token, and returns its secret, which cannot be had again.
func (d *Daemon) AddToken(ctx context.Context, name string, role Role) (token Token, secret string, err error) {
	if len(name) > longestTokenName || !tokenName.MatchString(name) {
		return token, "", refuse(ErrBadInput, "%.80q cannot name a token; use up to %d of A-Z a-z 0-9 . _ @ -, and start with a letter or digit", name, longestTokenName)
	}
	secret = secretPrefix + rand.Text()
	hash := digestOf(secret)
	token = Token{Name: name, Role: role}
	err = d.act(ctx, func() error {
		if _, taken := d.tokenNamed(name); taken {
			return refuse(ErrConflict, "there is a token %s already; choose another name, or revoke it with `duly token rm %[1]s`", name)
		}
		token.Created = d.now
		return d.changeToken(store.TokenChange{Token: store.Token{Name: name, Role: string(role), Hash: hash[:], Created: d.now}})
	})
	return token, secret, err
}

// Revocation is a token that has been revoked, and the series that this has paused.
type Revocation struct {
	Token
	Paused []Series
}

// RevokeToken removes a token for good, ends its Valid, and pauses its series
// in the same commit. The other jobs that it submitted go on.
func (d *Daemon) RevokeToken(ctx context.Context, name string) (Revocation, error) {
	var revocation Revocation
	var paused []*series
	return ask(ctx, d, func() error {
		hash, known := d.tokenNamed(name)
		if !known {
			return refuse(ErrNotFound, "there is no token %.80q; `duly token ls` lists them", name)
		}
		if err := d.commit(); err != nil { // a run may have ended earlier in this turn
			return err
		}
		revocation.Token = d.keyring.keys[hash].Token
		paused = d.pauseSeriesOf(name)
		return d.changeToken(store.TokenChange{Token: store.Token{Name: name, Hash: hash[:]}, Revoked: true})
	}, func() (Revocation, error) {
		for _, s := range paused {
			revocation.Paused = append(revocation.Paused, d.seriesView(s))
		}
		return revocation, nil
	})
}

// tokenNamed needs no lock, since it runs in the loop, which is the keyring's one writer.
func (d *Daemon) tokenNamed(name string) (digest, bool) {
	for hash, key := range d.keyring.keys {
		if key.Name == name {
			return hash, true
		}
	}
	return digest{}, false
}

// changeToken commits at once, so that the next request of this turn finds the keyring up to date.
func (d *Daemon) changeToken(change store.TokenChange) error {
	d.pending.Tokens = append(d.pending.Tokens, change)
	if err := d.commit(); err != nil {
		return err
	}
	d.keyring.apply(change)
	return nil
}
