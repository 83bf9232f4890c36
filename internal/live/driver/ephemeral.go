package driver

// Ephemeral is a Driver whose workers take their files with them when they are
// released. What is to outlast a worker must be copied from it before that.
type Ephemeral interface {
	Driver
	// FilesEndWithWorker only marks the driver.
	FilesEndWithWorker()
}
