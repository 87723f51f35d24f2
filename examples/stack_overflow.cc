// Follows a cycle in what should be a tree, until the stack runs out.

#include <algorithm>
#include <cstdio>
#include <vector>

namespace files {

struct Folder {
  std::vector<const Folder*> children;
};

[[gnu::noinline]] int depth_of(const Folder& folder) {
  int deepest = 0;
  for (const Folder* child : folder.children) {
    const int depth = depth_of(*child);
    deepest = std::max(deepest, depth);
  }
  return deepest + 1;
}

}  // namespace files

int main() {
  files::Folder home;
  const files::Folder photos = {{&home}};
  home.children.push_back(&photos);
  std::printf("%d levels\n", files::depth_of(home));
}
