"""Mining and searching the conversations that agents keep on this machine."""
