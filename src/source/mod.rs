//! Bytes from folders and archives, under limits. Never knows what they mean.
