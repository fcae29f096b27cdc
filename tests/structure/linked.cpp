// The entry point of tests that pass by compiling and linking.
int main() {}
