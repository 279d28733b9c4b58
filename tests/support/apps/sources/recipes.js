import { createApp, ref, watchEffect } from "vue/dist/vue.esm-bundler.js";
import { createRouter, createWebHashHistory, useRoute } from "vue-router";
import { askForAccount, getJson } from "./json.js";

function showing(path, template) {
  return {
    template: `<p v-if="!data">Loading…</p><template v-else>${template}</template>`,
    setup() {
      const [route, data] = [useRoute(), ref(null)];
      watchEffect(async () => {
        data.value = await getJson(path(route.params));
      });
      return { data };
    },
  };
}

const list = showing(
  () => "/api/recipes",
  `<ul><li v-for="recipe in data">
     <router-link class="recipe" :to="'/recipes/' + recipe.id">{{ recipe.name }}</router-link>
   </li></ul>`,
);
const recipe = showing(
  ({ id }) => `/api/recipes/${id}`,
  `<article><h1>{{ data.name }}</h1><p class="minutes">{{ data.minutes }}</p></article>
   <router-link to="/">All recipes</router-link>`,
);
const routes = [
  { path: "/", component: list },
  { path: "/recipes/:id", component: recipe },
];

askForAccount();
createApp({ template: "<router-view />" })
  .use(createRouter({ history: createWebHashHistory(), routes }))
  .mount("#app");
