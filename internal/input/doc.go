// Package input forwards to package config for the daemon's files, until they import that themselves.
package input

import "github.com/duly-scheduler/duly/internal/input/config"

type (
	Settings  = config.Settings
	Listen    = config.Listen
	Retention = config.Retention
	SiteDraft = config.SiteDraft
)

const MaxConfigFile = config.MaxConfigFile

var (
	LoadSettings = config.LoadSettings
	LoadSites    = config.LoadSites
	AddSite      = config.AddSite
	RemoveSite   = config.RemoveSite
	UnknownSite  = config.UnknownSite
)
